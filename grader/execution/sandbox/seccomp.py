"""Refuses the system calls that Landlock leaves open. See seccomp(2)."""

import ctypes
import errno
import os
import platform
import socket
import struct

from grader.execution.sandbox import landlock
from grader.execution.sandbox.libc import call

# Each call is numbered (x86-64, AArch64); None where that processor lacks it.
Numbers = tuple[int | None, int | None]
ARCHITECTURES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}

REFUSED: dict[str, Numbers] = {
    # Sockets: the kernel only ever listens.
    "connect": (42, 203), "io_uring_setup": (425, 425),
    # What files outside the scratch folder say about themselves.
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "open_by_handle_at": (304, 265), "inotify_add_watch": (254, 27), "fanotify_init": (300, 262),
    # Leaving the process group, which is how every child is found and ended.
    "setsid": (112, 157), "setpgid": (109, 154),
    # Other processes.
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "pidfd_getfd": (438, 438), "setpriority": (141, 140), "ioprio_set": (251, 30),
    "sched_setattr": (314, 274),
    "migrate_pages": (256, 238), "move_pages": (279, 239),
    # Memory and disk that no limit would count, or that outlives the process.
    "memfd_create": (319, 279), "memfd_secret": (447, 447), "fallocate": (285, 47),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "semget": (64, 190), "semop": (65, 193), "semtimedop": (220, 192), "semctl": (66, 191),
    "msgget": (68, 186), "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187),
    "mq_open": (240, 180), "mq_unlink": (241, 181),
    # The system itself.
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219), "syslog": (103, 116),
    "unshare": (272, 97), "setns": (308, 268), "bpf": (321, 280), "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
}  # fmt: skip
# These report success and do nothing: a copied file is given a mode, and a ZeroMQ thread a priority.
IGNORED: dict[str, Numbers] = {
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53), "fchmodat2": (452, 452),
    "sched_setparam": (142, 118), "sched_setscheduler": (144, 119),
}  # fmt: skip
_SOCKETS: list[Numbers] = [(41, 198), (53, 199)]
_OWN_PROCESS_ONLY: list[Numbers] = [(302, 261), (203, 122)]  # prlimit64, sched_setaffinity
_IOCTL, _FCNTL, _CLONE, _CLONE3, _TRUNCATE = (16, 29), (72, 25), (56, 220), (435, 435), (76, 45)
_OPEN, _OPENAT, _OPENAT2 = (2, None), (257, 56), (437, 437)
_SIGNALS: list[Numbers] = [(62, 129), (234, 131), (129, 138), (297, 240)]  # kill and its kin, by process id
_UNCHECKABLE_SIGNALS: list[Numbers] = [(200, 130), (424, 424)]  # tkill, pidfd_send_signal
_SYMLINKS: list[Numbers] = [(88, None), (266, 36)]
_FIRST_UNKNOWN = 463

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x45, 0x06
Program = list[tuple[int, int, int, int]]
_ALLOW: Program = [(_RETURN, 0, 0, 0x7FFF0000)]
_REFUSE: Program = [(_RETURN, 0, 0, 0x50000 | errno.EPERM)]
_IGNORE: Program = [(_RETURN, 0, 0, 0x50000)]
_ABSENT: Program = [(_RETURN, 0, 0, 0x50000 | errno.ENOSYS)]
_NEW_NAMESPACES = 0x7E020000


def restrict(abi: int) -> None:
    """`abi` is the Landlock version in force; what older ones miss is refused here."""
    column, architecture = ARCHITECTURES[platform.machine()]
    program = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, architecture), *_ABSENT]
    program += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, _FIRST_UNKNOWN), *_ABSENT]
    for numbers, verdict in _rules(abi):
        if (number := numbers[column]) is not None:
            program += [(_IF_EQUAL, 0, len(verdict), number), *verdict]
    program += _ALLOW
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *instruction) for instruction in program))
    header = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    call("prctl", 22, 2, ctypes.addressof(header), 0, 0)  # PR_SET_SECCOMP, SECCOMP_MODE_FILTER


def _rules(abi: int) -> list[tuple[Numbers, Program]]:
    # Datagram sockets can send to an address without connecting.
    local_stream = [
        _argument(0), (_IF_EQUAL, 0, 4, socket.AF_UNIX),
        _argument(1), (_AND, 0, 0, 0xF), (_IF_EQUAL, 0, 1, socket.SOCK_STREAM), *_ALLOW, *_REFUSE,
    ]  # fmt: skip
    # Terminal queries and non-blocking mode; other requests can change a file's attributes.
    harmless_ioctls = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451, 0x802C542A]
    rules = [(numbers, _REFUSE) for numbers in REFUSED.values()]
    rules += [(numbers, _IGNORE) for numbers in IGNORED.values()]
    rules += [(numbers, local_stream) for numbers in _SOCKETS]
    rules += [(numbers, _when(0, [0], _ALLOW, _REFUSE)) for numbers in _OWN_PROCESS_ONLY]
    rules += [
        (_IOCTL, _when(1, harmless_ioctls, _ALLOW, _REFUSE)),
        (_FCNTL, _when(1, [8, 15, 1024], _REFUSE, _ALLOW)),  # F_SETOWN, F_SETOWN_EX, F_SETLEASE
        (_CLONE, [_argument(0), (_IF_ANY_BIT, 0, 1, _NEW_NAMESPACES), *_REFUSE, *_ALLOW]),
        (_CLONE3, _ABSENT),
    ]
    if not abi:
        rules += [(numbers, _REFUSE) for numbers in _SYMLINKS]
    if abi < landlock.TRUNCATION_SINCE:
        rules += [(_TRUNCATE, _REFUSE), (_OPENAT2, _ABSENT)]
        for numbers, position in ((_OPEN, 1), (_OPENAT, 2)):
            mask = os.O_ACCMODE | os.O_TRUNC
            rules.append((numbers, _when(position, [os.O_TRUNC, mask], _REFUSE, _ALLOW, mask)))
    if abi < landlock.SIGNALS_SINCE:
        rules += [(numbers, _when(0, [0, os.getpid()], _ALLOW, _REFUSE)) for numbers in _SIGNALS]
        rules += [(numbers, _REFUSE) for numbers in _UNCHECKABLE_SIGNALS]
    return rules


def _argument(position: int) -> tuple[int, int, int, int]:
    return (_LOAD, 0, 0, 16 + 8 * position)


def _when(
    position: int, values: list[int], then: Program, otherwise: Program, mask: int = 0xFFFFFFFF
) -> Program:
    tests = [(_IF_EQUAL, len(values) - i, 0, value) for i, value in enumerate(values)]
    return [_argument(position), (_AND, 0, 0, mask), *tests, *otherwise, *then]
