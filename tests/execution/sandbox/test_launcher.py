import contextlib
import sys
from pathlib import Path

import pytest
from pool_jobs import ended, eventually

from grader.execution.sandbox.launcher import Launcher
from grader.grading import machine, preload
from grader.grading.process_pool import Pool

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


def fork_server_of_a_worker(_, fonts):
    launcher = Launcher([MODULE], Path(fonts.decode()))
    with contextlib.closing(launcher), launcher.scratch() as scratch:
        return b"%d" % launcher.start(MODULE, b"\x90", scratch, None).process.parent().ppid()


def test_workers_use_the_fork_server_that_was_started_before_them():
    fonts = bytes(machine.cache_folder() / "fonts")
    preload.start_fork_server()
    pool = Pool(f"{__name__}:fork_server_of_a_worker", b"", 1, preload.for_workers(()))
    with contextlib.closing(pool):
        assert pool.submit(fonts).result() == fork_server_of_a_worker(b"", fonts)
