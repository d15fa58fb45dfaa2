"""Restricts what a worker may see and do. It needs Linux 5.13 or later, and no root.

Landlock limits the files. A seccomp filter allows only the system calls that computing needs, which leaves no
network, no new process and no signal to another process. Resource limits cap the rest.
"""

import ctypes
import errno
import os
import signal
import sys

from svmlab.grading.sandbox.limits import MAX_FILE_BYTES, MAX_OPEN_FILES
from svmlab.grading.sandbox.protocol import ReadablePaths

ALLOWED_SYSTEM_CALLS = """
    read write readv writev pread64 pwrite64 lseek close close_range dup dup2 dup3 pipe pipe2 sendfile flock fsync
    fdatasync ftruncate stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink
    readlinkat getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    umask brk mmap munmap mremap mprotect madvise msync mbind membarrier futex rseq set_robust_list set_tid_address
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait sigaltstack alarm setitimer getitimer
    pause restart_syscall nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage
    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 sendto recvfrom getsockname
    getsockopt getpid gettid getppid getuid geteuid getgid getegid getgroups getrandom getrlimit getcpu uname sysinfo
    sched_yield sched_getaffinity exit exit_group getpgid getpgrp getsid getpriority getresuid getresgid
    sched_getparam sched_getscheduler copy_file_range fadvise64 shutdown
"""
CLONE_THREAD = 0x10000
PR_SET_PDEATHSIG = 1
SOCKET_TYPE_MASK = 0xF


def get_unavailable_reason() -> str | None:
    """Return why this machine cannot isolate a process, or None if it can."""
    if sys.platform != "linux":
        return "this is not Linux"
    try:
        import landlock
        import pyseccomp  # noqa: F401

        ctypes.set_errno(0)  # The library takes a stale errno for a failure.
        landlock.landlock_abi_version()
    except (ImportError, OSError, RuntimeError) as error:
        return " ".join(str(error).split())
    except ValueError:  # Without Landlock, the library fails to parse a kernel release such as 6.1.21+.
        return "this kernel has no Landlock"
    return None


def isolate_process(paths: ReadablePaths, scratch_directory: str) -> None:
    """Restrict this process, irreversibly, to reading `paths` and to writing in `scratch_directory`.

    A seccomp filter also denies it the network, new processes, and signals to other processes.
    """
    _restrict_files(paths, scratch_directory)
    _restrict_system_calls()


def limit_resources(memory_mb: int) -> None:
    """Set this process's hard limits on file size and open files, and disable core dumps.

    On Linux, also limit its address space to `memory_mb` MiB more than it has now. A lower existing limit is kept.
    """
    import resource

    import psutil

    limits = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: MAX_FILE_BYTES, resource.RLIMIT_NOFILE: MAX_OPEN_FILES}
    if sys.platform == "linux":
        limits[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + memory_mb * 2**20
    for resource_id, limit in limits.items():
        _, hard_limit = resource.getrlimit(resource_id)
        if hard_limit != resource.RLIM_INFINITY:
            limit = min(limit, hard_limit)
        resource.setrlimit(resource_id, (limit, limit))


def exit_with_parent() -> None:
    """Have the kernel kill this process when its parent exits. This does nothing except on Linux."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


def _restrict_files(paths: ReadablePaths, scratch_directory: str) -> None:
    """Apply a Landlock ruleset that allows reading `paths.readable` and /proc/self, and listing `paths.listable`.

    It also allows any access to the null device and within `scratch_directory`, and denies the rest.
    """
    from landlock import FSAccess, Ruleset

    ctypes.set_errno(0)
    ruleset = Ruleset()
    for path in [*paths.readable, "/proc/self"]:
        access = FSAccess.READ_FILE | FSAccess.READ_DIR if os.path.isdir(path) else FSAccess.READ_FILE
        ruleset.allow(path, rules=access)
    ruleset.allow(*paths.listable, rules=FSAccess.READ_DIR)
    ruleset.allow(os.devnull, rules=FSAccess.all_file())
    ruleset.allow(scratch_directory)
    ruleset.apply()


def _restrict_system_calls() -> None:
    """Load a seccomp filter that allows ALLOWED_SYSTEM_CALLS, and a few other calls with safe arguments only.

    The filter applies to this process irreversibly. A denied call fails with an error, usually EPERM, and does not kill
    the process.
    """
    import fcntl
    import socket
    import termios

    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

    call_filter = SyscallFilter(ERRNO(errno.EPERM))
    for name in ALLOWED_SYSTEM_CALLS.split():
        call_filter.add_rule(ALLOW, name)

    # Before Linux 6.2, Landlock does not check O_TRUNC on a file that is opened for reading.
    for name, flags_index in [("open", 1), ("openat", 2)]:
        for mask, value in [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]:
            call_filter.add_rule(ALLOW, name, Arg(flags_index, MASKED_EQ, mask, value))

    flag_commands = (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_SETFL)
    for command in (*flag_commands, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC, fcntl.F_SETLK):
        call_filter.add_rule(ALLOW, "fcntl", Arg(1, EQ, command))
    for request in (termios.TCGETS, termios.FIOCLEX, termios.FIONCLEX, termios.FIONBIO):
        call_filter.add_rule(ALLOW, "ioctl", Arg(1, EQ, request))
    for name in ("kill", "tgkill"):
        call_filter.add_rule(ALLOW, name, Arg(0, EQ, os.getpid()))
    call_filter.add_rule(ALLOW, "prlimit64", Arg(2, EQ, 0))  # Reads limits, and sets none.
    is_stream = Arg(1, MASKED_EQ, SOCKET_TYPE_MASK, socket.SOCK_STREAM)
    call_filter.add_rule(ALLOW, "socketpair", Arg(0, EQ, socket.AF_UNIX), is_stream)  # asyncio needs it.
    call_filter.add_rule(ALLOW, "clone", Arg(0, MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    for name in ("listxattr", "llistxattr", "flistxattr"):  # shutil.copy2 ignores this error.
        call_filter.add_rule(ERRNO(errno.ENOTSUP), name)
    call_filter.add_rule(ERRNO(errno.ENOSYS), "clone3")  # Its flags cannot be filtered; libc falls back on clone.
    call_filter.load()
