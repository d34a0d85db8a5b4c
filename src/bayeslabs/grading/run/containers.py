"""Start each student's process in a Podman container of its own, for macOS and Windows.

No folder is shared with a container. Its files go in through a pipe, so nothing depends on which
of the instructor's folders Podman's virtual machine can see.
"""

import io
import json
import secrets
import tarfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

from bayeslabs.course import PACKAGE
from bayeslabs.errors import UserError
from bayeslabs.grading.run import image
from bayeslabs.grading.run.image import podman
from bayeslabs.grading.run.launch import MachineFault, Process, close, last_line, settings
from bayeslabs.grading.run.limits import MB, SCRATCH_BYTES, THREADS, Limits

HOME, COURSE, TOOL = "/tmp/home", "/tmp/course", "/tmp/tool"
CACHE = "home.tar"  # never unpacked outside a container
SPARE_SECONDS = 3600  # beyond its time limit, a container ends even if the grader has been killed
LEAST_MB = 1000  # a container shares no libraries, and a plain fit needs most of this
KILLED = 137  # the status of a process that the kernel has ended
ISOLATION = [
    *("--network=none", "--read-only", "--read-only-tmpfs=false", "--http-proxy=false"),
    *("--user=65534:65534", "--cap-drop=all", "--security-opt=no-new-privileges"),
    *("--log-driver=none", "--pull=never", f"--pids-limit={THREADS}", "--ulimit=core=0:0"),
    *(f"--tmpfs=/tmp:size={2 * SCRATCH_BYTES},mode=1777", f"--shm-size={SCRATCH_BYTES}"),
    *(f"--ulimit=fsize={SCRATCH_BYTES}", "--ulimit=nofile=4096", f"--ulimit=nproc={4 * THREADS}"),
]
SETTINGS = settings(PurePosixPath(COURSE)) | {"HOME": HOME, "PYTHONPATH": TOOL}


def _packed(course: Path) -> bytes:
    """The tool's code, and the lab's files. An installed package also holds the solutions."""
    code = [path for path in PACKAGE.rglob("*.py*") if path.suffix in (".py", ".pyi")]
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", dereference=True) as archive:
        for path in code:
            if (inside := path.relative_to(PACKAGE)).parts[0] != "course":
                archive.add(path, f"{TOOL}/bayeslabs/{inside.as_posix()}")
        archive.add(course, COURSE)
    return stream.getvalue()


class Containers:
    """Their processes cannot be watched from here, so time is by the clock, and Podman ends one
    that uses too much memory."""

    def __init__(self, limits: Limits) -> None:
        image.program()
        if limits.memory_mb < LEAST_MB:
            raise UserError(f"In a container, --memory-mb must be at least {LEAST_MB}.")
        try:
            host = json.loads(podman("info", "--format=json"))["host"]
        except MachineFault as error:
            raise MachineFault(
                f"Podman is not ready. On macOS or Windows, run `podman machine start`. {error}"
            ) from None
        # A notebook must not run short because its neighbours have the memory, or the cores.
        if not (places := min(host["cpus"], host["memTotal"] // (limits.memory_mb * MB))):
            raise MachineFault(
                f"Podman has {host['memTotal'] // MB:,} MB of memory, and a notebook may use "
                f"{limits.memory_mb:,}. Lower --memory-mb or, on macOS or Windows, give Podman "
                "more with `podman machine set --memory`."
            )
        self.limits, self.places, self.image = limits, threading.Semaphore(places), image.built()
        self.scratch = TemporaryDirectory(prefix="bayeslabs-", ignore_cleanup_errors=True)

    def close(self) -> None:
        self.scratch.cleanup()

    def _start(self, command: list[str], log: IO[bytes], bufsize: int = -1) -> Popen[bytes]:
        """Out of reach of Ctrl-C, and in a folder where Podman may leave its file called `oom`."""
        streams: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE, "stderr": log}
        return Popen(command, bufsize, cwd=self.scratch.name, start_new_session=True, **streams)

    @contextmanager
    def _container(self, trusted: bool) -> Iterator[str]:
        name, memory = f"bayeslabs-{secrets.token_hex(6)}", self.limits.memory_mb * MB
        options = [
            f"--name={name}",
            f"--timeout={int(self.limits.notebook_seconds) + SPARE_SECONDS}",
        ]
        options += [] if trusted else [f"--memory={memory}", f"--memory-swap={memory}"]
        options += [f"--env={key}={value}" for key, value in SETTINGS.items()]
        # `cat` echoes a byte once the container is up, and ends it when the grader's pipe closes.
        command = [image.program(), "run", "--rm", "-i", *ISOLATION, *options, self.image, "cat"]
        with (
            TemporaryFile() as log,
            self._start(command, log, bufsize=0) as holder,
        ):
            assert holder.stdin and holder.stdout
            with suppress(OSError):
                holder.stdin.write(b".")
            if not holder.stdout.read(1):
                raise MachineFault(f"a container did not start: {last_line(log)}")
            try:
                yield name
            finally:
                with suppress(MachineFault):  # it may have ended already
                    podman("kill", name)

    @contextmanager
    def launch(self, cache: Path, course: Path, fill: bool = False) -> Iterator[Process]:
        with self.places, TemporaryFile() as log, self._container(trusted=fill) as name:
            unpack = f"tar -xC / && mkdir -p {HOME} {COURSE}/exercises"
            podman("exec", "-i", name, "sh", "-c", unpack, given=_packed(course))
            if not fill:
                podman("exec", "-i", name, "tar", "-xC", HOME, given=(cache / CACHE).read_bytes())
            command = [image.program(), "exec", "-i", f"--workdir={COURSE}/exercises", name]
            command += [image.PYTHON, "-P", "-m", f"{__package__}.student"]
            child = self._start(command, log)
            assert child.stdin and child.stdout
            try:
                yield Process(
                    child.stdin,
                    child.stdout,
                    list,
                    partial(last_line, log),
                    partial(_killed, child),
                )
            finally:
                child.kill()
                child.wait()
                close(child.stdin)
            if fill:
                (cache / CACHE).write_bytes(podman("exec", name, "tar", "-cC", HOME, "."))


def _killed(child: Popen[bytes]) -> bool:
    with suppress(TimeoutExpired):
        child.wait(10)
    return child.returncode == KILLED
