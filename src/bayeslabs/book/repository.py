"""The public address of the course's repository, and the launch links that follow from it."""

import re
import subprocess
from pathlib import Path
from urllib.parse import quote, urlencode

from bayeslabs.course import WORKING_COPY

BINDER = "https://mybinder.org"
COLAB = "https://colab.research.google.com"

# Colab opens only files on GitHub, so the Publish workflow puts the notebooks on this branch.
COLAB_BRANCH = "colab"

_REMOTE = re.compile(
    r"https?://(?:[^/]*@)?(?P<web>[\w.:-]+)/(?P<web_path>.+)"
    r"|(?:ssh://[^/]*@|git://|[\w.-]+@)(?P<ssh>[\w.-]+)(?::\d+/|[:/])(?P<ssh_path>.+)"
)


def public_address(remote: str) -> str | None:
    """A remote as an https address without its credentials, or None if it is a local path."""
    match = _REMOTE.fullmatch(remote.strip())
    if not match:
        return None
    path = (match["web_path"] or match["ssh_path"]).strip("/").removesuffix(".git")
    return f"https://{match['web'] or match['ssh']}/{path}"


def git_remote(root: Path) -> str:
    """The `origin` of the repository whose top level is `root`, or an empty string."""
    if not (root / ".git").exists():
        return ""
    command = ["git", "-C", str(root), "config", "--get", "remote.origin.url"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout
    except FileNotFoundError:
        return ""


def binder_link(address: str, branch: str, page: str) -> str:
    """The link that opens a notebook of the working copy, such as `exercises/LAB.ipynb`."""
    host, path = address.removeprefix("https://").split("/", 1)
    known = {"github.com": f"gh/{path}", "gitlab.com": f"gl/{quote(path, safe='')}"}
    repository = known.get(host, f"git/{quote(address, safe='')}")
    query = urlencode({"urlpath": f"lab/tree/{WORKING_COPY}/{page}"})
    return f"{BINDER}/v2/{repository}/{quote(branch or 'HEAD', safe='')}?{query}"


def colab_link(address: str, page: str) -> str | None:
    host, path = address.removeprefix("https://").split("/", 1)
    return (
        f"{COLAB}/github/{path}/blob/{COLAB_BRANCH}/{quote(page)}" if host == "github.com" else None
    )
