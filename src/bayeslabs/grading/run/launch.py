"""Start a student's process: forked into a sandbox, or plainly where the instructor allows it."""

import os
import shutil
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Protocol

import psutil

from bayeslabs.errors import UserError
from bayeslabs.grading.run import bubblewrap
from bayeslabs.grading.run.bubblewrap import CACHE, WORKING_COPY
from bayeslabs.grading.run.protocol import FETCHED

VARIABLES = {
    "LANG": "C.UTF-8",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "NUMBA_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "PYTENSOR_FLAGS": "cxx=",
    "PYTHONBREAKPOINT": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
INHERITED = ["LD_LIBRARY_PATH", "PYTHONPATH", "SYSTEMROOT"]


class MachineFault(UserError):
    """Something went wrong that is not the student's doing, so no score may be recorded."""


@dataclass(frozen=True)
class Process:
    orders: IO[bytes]
    events: IO[bytes]
    family: Callable[[], list[psutil.Process]]  # it, and whatever it has started
    complaint: Callable[[], str]  # what it wrote to standard error before it ran any cell
    starved: Callable[[], bool] = bool  # once it has died: whether for want of memory


Launch = Callable[[], AbstractContextManager[Process]]


class Launcher(Protocol):
    def launch(
        self, cache: Path, course: Path, fill: bool = False
    ) -> AbstractContextManager[Process]: ...

    def close(self) -> None: ...


def settings(course: PurePath) -> dict[str, str]:
    """The variables that a student's process has wherever it runs."""
    return VARIABLES | {"BAYESLABS_COURSE": str(course), "BAYESLABS_DATA": str(course / FETCHED)}


def _python(module: str, home: Path, course: Path) -> tuple[list[str], dict[str, str]]:
    """A command and an environment that hold none of the instructor's secrets."""
    variables = {name: os.environ[name] for name in INHERITED if name in os.environ}
    variables |= dict.fromkeys(["HOME", "USERPROFILE", "LOCALAPPDATA"], str(home))
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    return [sys.executable, "-P", "-m", f"{__package__}.{module}"], variables | settings(course)


def last_line(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace").strip().rpartition("\n")[2]


def _descendants(process: psutil.Process) -> list[psutil.Process]:
    try:
        return process.children(recursive=True)
    except psutil.NoSuchProcess:
        return []


class Sandboxes:
    """Forks students' processes from one warm server, whose home folder is `home`."""

    def __init__(self, home: Path, private: Sequence[Path]) -> None:
        self.home = home
        self.view = bubblewrap.view([*private, home.parent])
        with bubblewrap.room(self.view):  # so that a machine without isolation says so at once
            pass
        self.log = TemporaryFile("a+b")  # noqa: SIM115
        self.requests, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self.ready, self.lock = False, threading.Lock()
        home.mkdir(parents=True, exist_ok=True)
        command, variables = _python("forkserver", home, WORKING_COPY)
        with theirs:
            self.server = subprocess.Popen(
                [*command, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self.log,
                cwd=home,
                env=variables,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )

    def close(self) -> None:
        self.server.kill()
        self.server.wait()
        self.requests.close()
        self.log.close()

    def wait(self) -> None:
        """Return when the server is warm."""
        with self.lock:
            self.ready = self.ready or bool(self.requests.recv(1))
        if not self.ready:
            raise MachineFault(f"the libraries could not be loaded: {last_line(self.log)}")

    @contextmanager
    def launch(self, cache: Path, course: Path, fill: bool = False) -> Iterator[Process]:
        """Start a process whose home is a copy of `cache` or, to `fill` it, `cache` itself.

        It can read the files in `course`.
        """
        self.wait()
        if fill:
            shutil.copytree(self.home, cache, dirs_exist_ok=True)
            options = ["--bind", str(cache), str(self.home)]
        else:
            options = [*bubblewrap.scratch(self.home), "--ro-bind", str(cache), str(CACHE)]
        for path in course.iterdir():
            options += ["--ro-bind", str(path), str(WORKING_COPY / path.name)]
        with ExitStack() as stack:
            with ExitStack() as theirs:
                (their_orders, orders), (events, their_events) = os.pipe(), os.pipe()
                ours = os.fdopen(orders, "wb"), os.fdopen(events, "rb")
                theirs.callback(os.close, their_orders)
                theirs.callback(os.close, their_events)
                for stream in ours:
                    stack.callback(close, stream)
                room = stack.enter_context(bubblewrap.room([*self.view, *options]))
                descriptors = [room.pidfd, their_orders, their_events]
                socket.send_fds(self.requests, [b"."], descriptors)
            yield Process(*ours, lambda: _descendants(room.first), lambda: last_line(self.log))


def close(stream: IO[bytes]) -> None:
    with suppress(OSError):  # the other end has gone, with something still unsent
        stream.close()


@dataclass(frozen=True)
class NoSandbox:
    """Starts each process afresh, as `user` if given, with its own folder but no isolation."""

    user: str | None = None

    def close(self) -> None:
        """There is no server to stop."""

    @contextmanager
    def launch(self, cache: Path, course: Path, fill: bool = False) -> Iterator[Process]:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch, TemporaryFile() as log:
            home = shutil.copytree(cache, Path(scratch) / "home")
            own = shutil.copytree(course, Path(scratch) / "course")
            (folder := own / "exercises").mkdir(exist_ok=True)
            if self.user:
                for path in [Path(scratch), *Path(scratch).rglob("*")]:
                    shutil.chown(path, self.user)
            command, variables = _python("student", home, own)
            child = psutil.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=variables,
                user=self.user,
                extra_groups=[] if self.user else None,
                group="nogroup" if self.user else None,
                start_new_session=True,
            )
            seen = {child}

            def family() -> list[psutil.Process]:
                seen.update(_descendants(child))
                seen.difference_update([process for process in seen if not process.is_running()])
                return list(seen)

            try:
                yield Process(child.stdin, child.stdout, family, lambda: last_line(log))
            finally:
                for process in family():
                    with suppress(psutil.Error):
                        process.kill()
                child.wait()
                close(child.stdin)
            if fill:
                shutil.copytree(home, cache, dirs_exist_ok=True)
