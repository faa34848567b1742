"""What a student handed in, and who a learning management system says they are."""

from typing import Literal

from msgspec import Struct


class Sender(Struct, frozen=True):
    """`id` is Moodle's participant or group id, or Canvas's user id. Some teams have none."""

    system: Literal["moodle", "canvas"]
    id: str
    name: str
    late: bool = False
    # Canvas's id of a file that they handed in. Feedback is sent back under it.
    attachment: str = ""
    # If the work came another way, such as by mail: a hash of the upload whose place it takes.
    replaces: str = ""


class Attachment(Struct, frozen=True):
    """A file that the notebook may import or read. If `left_out` says why it cannot, it has no content."""

    path: str
    size: int
    content: bytes = b""
    left_out: str = ""


class Upload(Struct, frozen=True):
    """One file. If `problem` says why it is no notebook, in words for the student, it has no content."""

    name: str
    content: bytes
    problem: str = ""
    attachment: Attachment | None = None
