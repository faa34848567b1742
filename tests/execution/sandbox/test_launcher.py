import contextlib
import sys

import pytest
from pool_jobs import ended, eventually

from grader.execution.sandbox.launcher import Launcher

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a fork server")
# It waits for its first job.
MODULE = "grader.execution.replay.worker_main"


def test_launchers_share_the_imports_but_not_their_ends(tmp_path):
    one, other = Launcher([MODULE], tmp_path), Launcher([MODULE], tmp_path)
    with contextlib.closing(one), contextlib.closing(other), one.scratch() as a, other.scratch() as b:
        children = one.start(MODULE, b"\x90", a, None), other.start(MODULE, b"\x90", b, None)
        servers = [child.process.parent() for child in children]
        assert servers[0] != servers[1] and servers[0].parent() == servers[1].parent()
        one.close()
        assert [child.alive() for child in children] == [False, True]

        for process in (servers[1].parent(), servers[1], children[1].process):
            process.kill()
            eventually(lambda process=process: ended(process))
        with other.scratch() as again:
            assert other.start(MODULE, b"\x90", again, None).process.parent() not in servers
