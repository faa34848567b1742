"""What the pool's tests have their workers do."""

import os
import time
from pathlib import Path


def preload():
    os.environ["LOADED_BY"] = str(os.getpid())


def obey(folder, job):
    if job == b"meet":
        Path(folder.decode(), f"{os.getpid()}.here").touch()
        eventually(lambda: len(list(Path(folder.decode()).glob("*.here"))) == 2)
        return f"{os.getpid()} {os.environ['LOADED_BY']}".encode()
    mark = Path(folder.decode(), job.decode())
    first = not mark.exists()
    mark.write_text(str(os.getpid()))
    if job == b"die" or (job == b"die-once" and first):
        os._exit(3)
    if job == b"hang":
        time.sleep(120)
    return f"{os.getpid()} {os.environ['OPENBLAS_NUM_THREADS']}".encode()


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def ended(process):
    import psutil

    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
