"""An empty sandbox, built by bubblewrap, for one student's process to enter."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from bayeslabs.course import PACKAGE, Course
from bayeslabs.errors import UserError
from bayeslabs.grading.run.limits import SCRATCH_BYTES

SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/nix/store"]
SETTINGS = ["/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/localtime"]

# A notebook runs where it would in a copy of the course, so that `../data` is found.
WORKING_COPY = Path("/tmp/course")

# Where a sandbox shows the compile cache.
CACHE = Path("/run/cache")

PIDFD_OPEN = 434


class NoIsolation(UserError):
    REMEDY = "Grade on Linux with bubblewrap 0.8 or newer, or with Podman and --container"

    def __init__(self, cause: str, remedy: str = REMEDY) -> None:
        super().__init__(
            f"student code cannot be isolated here: {cause}. {remedy} (see "
            "docs/running-notebooks.md), or pass --unsafe-no-sandbox to accept that submissions "
            "can read, change and send your files."
        )


@dataclass(frozen=True)
class Room:
    """A sandbox's first process. Everything inside dies with it, and it dies with the grader."""

    first: psutil.Process
    pidfd: int


def view(private: Sequence[Path] = ()) -> list[str]:
    """Options that show Python, read-only, and nothing that is `private`."""
    prefixes = {Path(sys.prefix), Path(sys.base_prefix)}
    parts = ["bin", "lib", "lib64", "share", "pyvenv.cfg"]
    shown = [Path(path) for path in SYSTEM + SETTINGS]
    shown += [prefix / part for prefix in prefixes for part in parts]
    shown += [Path(path) for path in sys.path if Path(path).name == "site-packages"]
    shown = [path for path in {*shown, PACKAGE} if path.exists()]

    # Any of these may lie inside a folder that is shown, as in a container's /usr/src.
    secret = [*private, Path.home(), Path.cwd(), Course.bundled().root]
    hidden = {
        folder / path.resolve().relative_to(folder.resolve())
        for path in secret
        for folder in shown
        if path.exists() and folder.resolve() in path.resolve().parents
    } - set(shown)

    options = []
    for path in sorted({*shown, *hidden}, key=lambda path: len(path.parts)):
        if path not in hidden:
            options += ["--ro-bind", str(path), str(path)]
        elif path.is_dir():
            options += ["--size", "4096", "--tmpfs", str(path)]
        else:
            options += ["--ro-bind", os.devnull, str(path)]
    for path in filter(Path.is_dir, hidden):
        options += ["--remount-ro", str(path)]
    return options


def scratch(path: Path | str) -> list[str]:
    """Options for a writable folder in memory, which goes when the sandbox does."""
    return ["--size", str(SCRATCH_BYTES), "--tmpfs", str(path)]


@contextmanager
def room(options: Sequence[str]) -> Iterator[Room]:
    if sys.platform != "linux":
        raise NoIsolation("this is not Linux")
    if not (program := shutil.which("bwrap")):
        raise NoIsolation("bubblewrap (the bwrap command) is not installed")
    with ExitStack() as stack:
        reading, writing = os.pipe()
        info = stack.enter_context(os.fdopen(reading, "rb"))
        command = [
            *[program, "--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL"],
            *["--as-pid-1", "--die-with-parent", "--new-session", "--info-fd", str(writing)],
            *["--dev", "/dev", *scratch("/dev/shm"), *scratch("/tmp"), *options],
            # The real /proc would link to the interpreter's file outside. threadpoolctl needs
            # this one entry, and with nothing in it leaves the single BLAS thread alone.
            *["--symlink", os.devnull, "/proc/self/maps"],
            *["--dir", str(WORKING_COPY / "exercises")],
            *["--remount-ro", "/dev", "--remount-ro", "/", "cat"],
        ]
        pipe = subprocess.PIPE
        holder = subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            bufsize=0,
            env={"PATH": os.defpath},
            pass_fds=[writing],
            start_new_session=True,
        )
        stack.enter_context(holder)
        os.close(writing)
        assert holder.stdin and holder.stdout and holder.stderr
        # `cat` echoes a byte once the sandbox is complete, and ends when the grader's pipe closes.
        with suppress(BrokenPipeError):
            holder.stdin.write(b".")
        if not holder.stdout.read(1):
            said = holder.stderr.read().decode(errors="replace").strip()
            raise NoIsolation(f"bubblewrap said {said!r}")
        first = psutil.Process(json.load(info)["child-pid"])
        # Conda's builds of Python have no os.pidfd_open.
        if (pidfd := ctypes.CDLL(None).syscall(PIDFD_OPEN, first.pid, 0)) < 0:
            raise NoIsolation("the kernel is older than Linux 5.8")
        stack.callback(os.close, pidfd)
        try:
            yield Room(first, pidfd)
        finally:
            with suppress(psutil.NoSuchProcess):
                first.kill()
