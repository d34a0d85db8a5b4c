"""Prepare Debian's Podman in .tools/podman, for `make test-container`. See docs/building.md.

It fetches no image. A minimal Debian with this Python stands in for Python's official one, in a
store of its own, so your own images are not touched.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bayeslabs.grading.run.image import BASE

HOME = Path(__file__).resolve().parents[1] / ".tools" / "podman"
FILES = {
    "CONTAINERS_STORAGE_CONF": f"""[storage]
driver = "overlay"
graphroot = "{HOME}/store"
runroot = "/run/bayeslabs-podman"
""",
    # crun refuses a machine with both versions of cgroups, and Podman's own limits on files and
    # processes may be above the machine's.
    "CONTAINERS_CONF": """[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
netns = "host"
[engine]
runtime = "runc"
""",
}
VARIABLES = {name: str(HOME / f"{name.lower()}.toml") for name in FILES}
CERTIFICATES = "etc/ssl/certs/ca-certificates.crt"


def run(*command: str | Path) -> str:
    done = subprocess.run(command, env=os.environ | VARIABLES, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode()


def main() -> None:
    if missing := [name for name in ("podman", "runc", "debootstrap") if not shutil.which(name)]:
        sys.exit(f"Install these from Debian first, and run this as root: {' '.join(missing)}")
    HOME.mkdir(parents=True, exist_ok=True)
    for name, text in FILES.items():
        Path(VARIABLES[name]).write_text(text)
    if run("podman", "images", "--quiet", f"localhost/{BASE}"):
        return
    with TemporaryDirectory(dir=HOME) as scratch:
        root, archive = Path(scratch, "root"), Path(scratch, "root.tar")
        libraries = "--include=libffi8,libsqlite3-0,libssl3,libreadline8,libexpat1"
        run("debootstrap", "--variant=minbase", libraries, "bookworm", root)
        unwanted = shutil.ignore_patterns("site-packages", "test")
        shutil.copytree(sys.base_prefix, root / "usr/local", True, unwanted, dirs_exist_ok=True)
        run("chroot", root, "ldconfig")
        (root / CERTIFICATES).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(f"/{CERTIFICATES}", root / CERTIFICATES)
        (root / "etc/pip.conf").write_text(f"[global]\ncert = /{CERTIFICATES}\n")
        run("tar", "-C", root, "-cf", archive, ".")
        run("podman", "import", "--quiet", archive, f"localhost/{BASE}")


if __name__ == "__main__":
    main()
