"""Set up .venv from requirements.txt: `python3 scripts/bootstrap.py` (on Windows, `py`).

It runs on whichever Python 3 the machine has, and finds or fetches uv and the Python that
.python-version names. Packages that someone added to .venv stay there.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = ROOT / ".tools"
# Says where .venv was completed, and from what. It is empty for as long as .venv is changing.
STAMP = VENV / "bootstrap.stamp"
BIN = "Scripts" if os.name == "nt" else "bin"
PYTHON = VENV / BIN / ("python.exe" if os.name == "nt" else "python")
VERSION = (ROOT / ".python-version").read_text().strip()

# The one kind of Python that every library is built for: how it knows itself, and uv's name for
# it. Windows on Arm emulates x86-64, and a Mac with Apple silicon may hold a Python for Intel.
IS_RIGHT_KIND, REQUEST = {
    "Windows": ("sysconfig.get_platform() == 'win-amd64'", f"cpython-{VERSION}-windows-x86_64"),
    "Darwin": ("platform.machine() == 'arm64'", f"cpython-{VERSION}-macos-aarch64"),
}.get(platform.system(), ("True", VERSION))
PROBE = f"""
import os, platform, sys, sysconfig
if sys.version.startswith('{VERSION}.') and not sysconfig.get_config_var('Py_GIL_DISABLED'):
    if {IS_RIGHT_KIND}:
        sys.stdout.buffer.write(os.fsencode(sys._base_executable))
"""
UNSUPPORTED = """The course cannot be installed on this computer: {}
It runs on Windows, on a Mac with Apple silicon and macOS 12 or later, and on 64-bit Linux with
glibc 2.28 or later. Here, take it in your browser: getting-started.md says how."""


def run(*command) -> None:
    subprocess.run([str(word) for word in command], cwd=ROOT, check=True)


def ask(*command) -> str:
    """What a command prints, or nothing if it fails."""
    try:
        done = subprocess.run([str(word) for word in command], capture_output=True)
    except OSError:
        return ""
    return os.fsdecode(done.stdout) if done.returncode == 0 else ""


def find_uv():
    folders = os.pathsep.join(str(TOOLS / name) for name in ("bin", "Scripts"))
    found = filter(None, [shutil.which("uv", path=folders), shutil.which("uv")])
    # The one in .venv is among the things to be replaced.
    return next((uv for uv in found if VENV not in Path(uv).parents and ask(uv, "-V")), None)


def get_uv():
    print("Installing uv, the installer, into .tools", flush=True)
    if ask(sys.executable, "-m", "pip", "--version"):
        run(sys.executable, "-m", "pip", "install", "-q", "--upgrade", "--target", TOOLS, "uv")
    else:
        run(sys.executable, "-m", "venv", TOOLS)
        run(TOOLS / BIN / "python", "-m", "pip", "install", "-q", "uv")
    return find_uv()


def find_python() -> str:
    """An interpreter's path or, if none is in sight, a request that uv can meet or download."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"
    # A pyenv shim is on PATH even for a version that it refuses to run.
    installed = sorted(pyenv.glob(f"{VERSION}.*/bin/python"), reverse=True)
    candidates = filter(
        None, [PYTHON, shutil.which(f"python{VERSION}"), *installed, sys.executable]
    )
    return next(filter(None, (ask(python, "-c", PROBE) for python in candidates)), REQUEST)


def forget_half_installed() -> None:
    """uv stops at a package whose description was cut short. With none, it installs it afresh."""
    for folder in [*VENV.glob("lib/*/site-packages"), VENV / "Lib" / "site-packages"]:
        for description in folder.glob("*.dist-info"):
            files = [description / name for name in ("METADATA", "RECORD", "WHEEL")]
            if not all(path.is_file() and path.stat().st_size for path in files):
                shutil.rmtree(description)


def require_builds(*install) -> None:
    """Stop, with no package changed, unless every library has a build for this computer."""
    command = [*map(str, install), "--dry-run"]
    done = subprocess.run(command, cwd=ROOT, stderr=subprocess.PIPE)
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        print(said, file=sys.stderr)
        if re.search(r"no\s+(usable\s+)?wheels", said):
            sys.exit(UNSUPPORTED.format("the library named above has no build for it."))
        raise subprocess.CalledProcessError(done.returncode, command)


def main() -> None:
    inputs = [ROOT / "requirements.txt", ROOT / "pyproject.toml", ROOT / ".python-version"]
    inputs += sorted(ROOT.glob("src/bayeslabs/lab/jupyter/**/*.js*"))  # an install copies these
    place = bytes(ROOT) + b"\n"
    wanted = place + hashlib.sha256(b"".join(map(Path.read_bytes, inputs))).hexdigest().encode()
    stamp = STAMP.read_bytes() if PYTHON.exists() and STAMP.exists() else b""
    if stamp == wanted:
        return
    # The kernel's version names the real processor, even to a Python that is being emulated.
    if platform.system() == "Darwin" and "ARM64" not in platform.version():
        sys.exit(UNSUPPORTED.format("Numba, which fits the models, has no build for Intel Macs."))
    if PYTHON.exists() and (VENV / "pyvenv.cfg").exists() and not ask(PYTHON, "-c", PROBE):
        sys.exit(
            f"{VENV} has no Python {VERSION} that suits the course. Delete it and run this again."
        )

    uv = find_uv() or get_uv()
    install = (uv, "pip", "install", "-q", "--python", PYTHON)
    locked = (*install, "--only-binary", ":all:", "-r", "requirements.txt")
    # After an interruption, a package that looks installed may lack files. After a move, every
    # command in .venv names a Python that has gone. Either way, nothing there can be trusted.
    if not stamp.startswith(place):
        locked += ("--reinstall",) * VENV.exists()
        run(uv, "venv", "-q", "--allow-existing", "--python", find_python(), VENV)
        forget_half_installed()
    require_builds(*locked)
    print("Installing the locked packages into .venv", flush=True)
    STAMP.write_bytes(b"")
    run(*locked, "--compile-bytecode")
    run(*install, "--no-deps", "--reinstall-package", "bayeslabs", "-e", ".")
    STAMP.write_bytes(wanted)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit("\nSet-up was stopped. Run it again, and it will finish the job.")
    except subprocess.CalledProcessError as error:
        sys.exit(
            f"Set-up stopped, because this failed: {' '.join(error.cmd)}\n"
            "The reason is above. It is safe to run again."
        )
