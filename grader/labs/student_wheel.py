"""The grader as students install it: its engine without any lab, and the versions that grading runs on."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Collection, Iterator, Mapping
from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from grader import bundled
from grader.records.codec import digest

PROJECT = "ml-lab-grader"
_PAGES = (".html", ".css", ".js")


def wheel() -> tuple[str, bytes]:
    """Its file name and content. The version names the code, so that pip replaces another handout's."""
    code = [file.relative_to(bundled.PACKAGE) for file in sorted(bundled.PACKAGE.rglob("*.py"))]
    pages = [file.relative_to(bundled.TEMPLATES) for file in sorted(bundled.TEMPLATES.rglob("*"))]
    files = {
        f"grader/{file.as_posix()}": (bundled.PACKAGE / file).read_bytes()
        for file in code
        # A lab is never a package, so this leaves out whatever is bundled or was put beside the code.
        if file.parts[0] != "_bundled" and (bundled.PACKAGE / file.parent / "__init__.py").exists()
    } | {
        f"grader/_bundled/templates/{file.as_posix()}": (bundled.TEMPLATES / file).read_bytes()
        for file in pages
        if file.suffix in _PAGES
    }
    about = metadata.metadata(PROJECT)
    version = f"{Version(about['Version']).public}+student.{int(digest(files)[:8], 16)}"
    name = f"{PROJECT.replace('-', '_')}-{version}"
    description = [f"Name: {PROJECT}", f"Version: {version}", f"Requires-Python: {about['Requires-Python']}"]
    description += [f"Requires-Dist: {each}" for each in metadata.requires(PROJECT) or ()]
    description += [f"Provides-Extra: {each}" for each in about.get_all("Provides-Extra", [])]
    info = {
        "METADATA": ["Metadata-Version: 2.1", *description],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: grade", "Root-Is-Purelib: true", "Tag: py3-none-any"],
        "entry_points.txt": ["[console_scripts]", "grade = grader.cli:main"],
    }
    files |= {f"{name}.dist-info/{file}": "\n".join([*lines, ""]).encode() for file, lines in info.items()}
    record = [f"{file},sha256={_sha256(content)},{len(content)}" for file, content in files.items()]
    files[f"{name}.dist-info/RECORD"] = "\n".join([*record, f"{name}.dist-info/RECORD,,", ""]).encode()
    return f"{name}-py3-none-any.whl", zipped(files)


def pins(extras: Collection[str] = ()) -> list[str]:
    """Each library that the grader needs with these extras, directly or not, at its installed version."""
    found: dict[str, str] = {}
    waiting, seen = list(_needs(PROJECT, extras)), set()
    while waiting:
        each = waiting.pop()
        if (key := (name := canonicalize_name(each.name), *sorted(each.extras))) not in seen:
            seen.add(key)
            found[name] = Version(metadata.version(name)).public
            waiting += _needs(name, each.extras)
    return [f"{name}=={version}" for name, version in sorted(found.items()) if name != PROJECT]


def _needs(name: str, extras: Collection[str]) -> Iterator[Requirement]:
    """Those that every system needs. pip finds the others for the student's own."""
    systems = [("linux", "Linux", "posix"), ("darwin", "Darwin", "posix"), ("win32", "Windows", "nt")]
    places = [
        dict(zip(("sys_platform", "platform_system", "os_name"), each, strict=True)) for each in systems
    ]
    for each in map(Requirement, metadata.requires(name) or ()):
        if not (marker := each.marker) or any(
            all(marker.evaluate({**place, "extra": extra}) for place in places) for extra in ("", *extras)
        ):
            yield each


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files always give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, each in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, each, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _sha256(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
