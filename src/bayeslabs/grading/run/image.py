"""Podman, and the image in which it runs notebooks: Python and the libraries, and nothing else."""

import hashlib
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from bayeslabs.grading.run.bubblewrap import NoIsolation
from bayeslabs.grading.run.launch import MachineFault

BASE = "python:{}.{}-slim".format(*sys.version_info)
PYTHON = "/opt/course/bin/python"
RECIPE = f"""FROM {BASE}
COPY wanted.txt versions.txt /opt/
RUN python3 -m venv /opt/course && {PYTHON} -m pip install -q --no-cache-dir \\
    --only-binary :all: -r /opt/wanted.txt -c /opt/versions.txt
"""


def program() -> str:
    if not (found := shutil.which("podman")):
        raise NoIsolation("Podman (the podman command) is not installed", "Install it")
    return found


def podman(*arguments: str, given: bytes = b"") -> bytes:
    done = subprocess.run([program(), *arguments], input=given, capture_output=True)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-600:]
        raise MachineFault(f"`podman {arguments[0]}` failed: {said}")
    return done.stdout


def _context() -> dict[str, str]:
    """The versions are this environment's, so that a notebook runs as it would here."""
    wanted = [line for line in metadata.requires("bayeslabs") or [] if "extra ==" not in line]
    names = {one.name for one in metadata.distributions()} - {"bayeslabs"}
    versions = sorted(f"{name}=={metadata.version(name)}" for name in names)
    return {
        "Containerfile": RECIPE,
        "wanted.txt": "\n".join(wanted),
        "versions.txt": "\n".join(versions),
    }


def built() -> str:
    """The image's name. It is built the first time, and again when a library changes."""
    files = _context()
    name = f"localhost/bayeslabs:{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}"
    if not podman("images", "--quiet", name).strip():
        print("Building the container's image. This takes a few minutes, once.", file=sys.stderr)
        with TemporaryDirectory() as folder:
            for file, text in files.items():
                Path(folder, file).write_bytes(text.encode())
            podman("build", "--quiet", "--force-rm", "--tag", name, folder)
    return name
