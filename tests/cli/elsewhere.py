"""Shows the grader's own modules another system: its name, and none of what it lacks.

Copied as `sitecustomize.py`, it acts in kernels and workers too. Libraries still see the real system.
"""

import builtins
import os

SYSTEM = os.environ["PRETEND_SYSTEM"]
_LINUX = "sched_getaffinity O_PATH SOCK_SEQPACKET memfd_create pidfd_open"
_UNIX = "fork register_at_fork setsid killpg getpgid getuid O_ACCMODE AF_UNIX send_fds recv_fds SIGKILL"
_LACKS = {"darwin": f"{_LINUX} fork", "win32": f"{_LINUX} {_UNIX} fcntl resource pwd termios"}[SYSTEM].split()
_import = builtins.__import__


def _seen(module):
    class Seen:
        def __getattribute__(self, name):
            if name in _LACKS:
                raise AttributeError(f"{SYSTEM} has no {name}")
            return SYSTEM if name == "platform" else getattr(module, name)

        def __setattr__(self, name, value):
            setattr(module, name, value)

    return Seen()


def _importing(name, importer=None, *rest, **more):
    if not (importer or {}).get("__name__", "").startswith("grader"):
        return _import(name, importer, *rest, **more)
    if name in _LACKS:
        raise ModuleNotFoundError(f"{SYSTEM} has no {name}")
    module = _import(name, importer, *rest, **more)
    return _seen(module) if name in ("os", "signal", "socket", "sys") else module


builtins.__import__ = _importing
