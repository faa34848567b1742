from types import SimpleNamespace

import numpy as np
import pytest

from grader.execution.protocol import chunks


@pytest.mark.parametrize("size", [0, 1, 2**20 - 1, 2**20, 2**21 + 5])
def test_content_arrives_whole(size):
    content, messages = np.random.default_rng(size).bytes(size), []
    chunks.send(SimpleNamespace(send_bytes=messages.append), content)
    assert bytes(chunks.receive(lambda _: messages.pop(0), size)) == content
    assert not messages


@pytest.mark.parametrize("messages", [[b"11"], [b"-1"], [b"five"], [b"5", b"abc"], [b"2", b"abc"]])
def test_anything_else_is_refused(messages):
    with pytest.raises(ValueError):
        chunks.receive(lambda _: messages.pop(0), 10)
