"""Confines the calling process with Linux's namespaces, resource limits and seccomp.

bubblewrap does the same, but only by starting a new program, which would import torch again.
"""

import ctypes
import errno
import functools
import os
import resource
import signal
import site
import struct
import sys
import sysconfig
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from autograder.running.sandbox.policy import (
    MAX_OPEN_FILES,
    MAX_TASKS,
    SCRATCH_FILES,
    SCRATCH_MEGABYTES,
    Policy,
)

SCRATCH = Path("/scratch")

_NEW_USER = 0x10000000
_NAMESPACES = _NEW_USER | 0x20000 | 0x20000000 | 0x40000000 | 0x8000000  # mount, pid, net, ipc
_NOSUID_NODEV, _BIND, _RECURSIVE, _PRIVATE = 2 | 4, 0x1000, 0x4000, 0x40000
_SYS_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _ATTR_READ_ONLY_NOSUID = 442, -100, 0x8000, 1 | 2
_PR_SET_PDEATHSIG, _PR_SET_NO_NEW_PRIVS, _DETACH = 1, 38, 2
_USER = 1000

_SYSTEM = ("/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/localtime", "/etc/fonts")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# Ways to make new namespaces, to hold memory that no limit counts, or to reach the user's keyring.
_FORBIDDEN_CALLS = """unshare setns clone3 mount memfd_create memfd_secret shmget msgget semget
    keyctl add_key request_key io_uring_setup bpf perf_event_open userfaultfd ptrace"""

_libc = ctypes.CDLL(None, use_errno=True)


def _call(what: str, result: int) -> None:
    if result < 0:
        raise OSError(f"{what} failed ({os.strerror(ctypes.get_errno())})")


def die_with_parent() -> None:
    _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)


def enter_namespaces() -> None:
    """The next child of the caller is the first process of a world with no network."""
    user, group = os.geteuid(), os.getegid()
    _call("making an unprivileged user namespace", _libc.unshare(_NAMESPACES))
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{_USER} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{_USER} {group} 1")


def view(policy: Policy) -> list[tuple[Path, bool]]:
    """Each path with whether it shows, outer ones first, so that the innermost rule wins."""
    shown = [*_SYSTEM, *_DEVICES, *site.getsitepackages(), sysconfig.get_path("stdlib")]
    shown += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    parts = ("lib", "bin", "pyvenv.cfg")  # enough to start another Python
    shown += [f"{prefix}/{part}" for prefix in (sys.prefix, sys.base_prefix) for part in parts]
    shown += policy.readable
    concealed = [Path.home(), *map(Path, policy.concealed)]
    for name in ("autograder", *policy.packages):
        spec = find_spec(name)
        for folder in (spec and spec.submodule_search_locations) or []:
            shown.append(folder)
            concealed += Path(folder).glob("*/solutions")  # a wheel carries them in its package
    paths = [Path(path) for path in shown if os.path.exists(path)]
    rules = dict.fromkeys([*paths, *(path.resolve() for path in paths)], True)
    # A folder may show under a second name, where its parent is a link such as /lib.
    for path in (path.resolve() for path in concealed):
        names = [
            p / path.relative_to(p.resolve()) for p in paths if path.is_relative_to(p.resolve())
        ]
        rules.update(dict.fromkeys(names, False))
    return sorted(rules.items(), key=lambda rule: len(rule[0].parts))


def _mount(source: object, target: Path, kind: str | None, flags: int, options: str = "") -> None:
    arguments = os.fsencode(str(source)), os.fsencode(target), kind and kind.encode()
    _call(f"mounting {target}", _libc.mount(*arguments, ctypes.c_ulong(flags), options.encode()))


def replace_root(rules: Iterable[tuple[Path, bool]], stage: Path) -> None:
    """Leave only a read-only view of `rules`, and an empty scratch folder. /proc is not mounted."""
    _mount("none", Path("/"), None, _RECURSIVE | _PRIVATE)
    _mount("tmpfs", stage, "tmpfs", _NOSUID_NODEV)
    for path, shows in rules:
        target = stage / path.relative_to("/")
        if not shows:
            if target.is_dir():
                _mount("tmpfs", target, "tmpfs", _NOSUID_NODEV)
        elif not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.mkdir() if path.is_dir() else target.touch()
            _mount(path, target, None, _BIND | _RECURSIVE)
    scratch = stage / SCRATCH.name
    for folder in (scratch, stage / "tmp", stage / "dev/shm"):
        folder.mkdir(exist_ok=True)
    (stage / "proc/self").mkdir(parents=True)  # conda's MKL finds its parts by this link
    (stage / "proc/self/exe").symlink_to(os.path.realpath(sys.executable))
    attributes = struct.pack("4Q", _ATTR_READ_ONLY_NOSUID, 0, 0, 0)
    arguments = _AT_FDCWD, os.fsencode(stage), _AT_RECURSIVE, attributes, ctypes.c_size_t(32)
    _call("mount_setattr (Linux 5.12 or newer)", _libc.syscall(_SYS_MOUNT_SETATTR, *arguments))
    size = f"size={SCRATCH_MEGABYTES}m,nr_inodes={SCRATCH_FILES}"
    _mount("tmpfs", scratch, "tmpfs", _NOSUID_NODEV, size)
    for alias in (stage / "tmp", stage / "dev/shm"):
        if not any(alias.iterdir()):  # unless Python itself is installed there
            _mount(scratch, alias, None, _BIND)
    os.chdir(stage)
    _call("pivot_root", _libc.pivot_root(b".", b"."))
    _call("detaching the old root", _libc.umount2(b".", _DETACH))
    os.chdir(SCRATCH)


def set_limits(address_space: int, isolated: bool) -> None:
    limits = {
        resource.RLIMIT_AS: address_space,
        resource.RLIMIT_FSIZE: SCRATCH_MEGABYTES << 20,
        resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if isolated:  # elsewhere it would count all the user's processes
        limits[resource.RLIMIT_NPROC] = MAX_TASKS
    for kind, value in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.setrlimit(kind, (value, value))


@functools.cache
def seccomp_filter() -> tuple[ctypes.CDLL, ctypes.c_void_p]:
    """Built once by the server, and loaded by each child."""
    try:
        library = ctypes.CDLL("libseccomp.so.2", use_errno=True)
    except OSError:
        raise OSError("libseccomp is not installed") from None
    allow, refuse = 0x7FFF0000, 0x50000 | errno.ENOSYS  # so that libraries fall back gracefully
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(allow))
    number = library.seccomp_syscall_resolve_name
    for name in _FORBIDDEN_CALLS.split():
        if (call := number(name.encode())) >= 0:
            _call(name, library.seccomp_rule_add_array(rules, refuse, call, 0, None))
    masked_equal, equal, vsock = 7, 4, 40  # virtual-machine sockets ignore network namespaces
    for call, condition in [
        (number(b"clone"), struct.pack("IIQQ", 0, masked_equal, _NEW_USER, _NEW_USER)),
        (number(b"socket"), struct.pack("IIQQ", 0, equal, vsock, 0)),
    ]:
        _call("seccomp", library.seccomp_rule_add_array(rules, refuse, call, 1, condition))
    return library, rules


def drop_privileges() -> None:
    version_3 = struct.pack("Ii", 0x20080522, 0)
    _call("dropping capabilities", _libc.capset(version_3, bytes(24)))
    _call("prctl", _libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    library, rules = seccomp_filter()
    _call("loading the seccomp filter", library.seccomp_load(rules))
