"""The Jupyter server's side of static/lab.js."""

import os
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Any

import jinja2
import psutil
from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.serverapp import ServerApp, list_running_servers
from tornado import web

from bayeslabs.course import WORKING_COPY
from bayeslabs.errors import UserError
from bayeslabs.notebooks import start

_pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)


class Home(JupyterHandler):
    auth_resource = "contents"

    def _folder(self) -> tuple[Path, str]:
        """The student's copy, and its path in the file browser. On Binder it is one level down."""
        for prefix in ("", f"{WORKING_COPY}/"):
            if ((folder := Path(self.contents_manager.root_dir, prefix)) / start.RECORD).exists():
                return folder, prefix
        raise web.HTTPError(404, reason="This folder is not a copy of a course.")

    @web.authenticated
    @authorized
    def get(self, problem: str = "") -> None:
        from bayeslabs.lab import home

        folder, prefix = self._folder()
        try:
            parts = home.parts(folder)
        except (UserError, OSError) as error:
            parts, problem = {}, str(error)
        pages = {path.name: path.stem.replace("-", " ") for path in sorted(folder.glob("*.md"))}
        page = _pages.get_template("home.html")
        facts = {"news": start.news(folder), "pages": pages, "problem": problem}
        self.finish(page.render(parts=parts, prefix=prefix, **facts))

    @web.authenticated
    @authorized
    async def post(self) -> None:
        from bayeslabs.lab import home

        (folder, prefix), problem = self._folder(), ""
        try:
            if path := (self.get_json_body() or {}).get("take"):
                start.take(folder, home.course_of(folder), path.removeprefix(prefix))
            else:
                start.dismiss(folder)
        except UserError as error:
            problem = str(error)
        await ensure_async(self.get(problem))


class Paper(JupyterHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized
    async def get(self, path: str) -> None:
        from bayeslabs.lab import paper

        file = await ensure_async(self.contents_manager.get(path, type="notebook"))
        page = _pages.get_template("paper.html")
        self.finish(page.render(title=Path(path).stem, blocks=paper.blocks(file["content"])))


def _yield_to_an_open_copy(server: ServerApp) -> None:
    """Two servers on one copy would each save over the other's edits."""
    if not Path(server.root_dir, start.RECORD).exists():
        return
    for other in list_running_servers(server.runtime_dir):
        with suppress(psutil.Error, OSError):  # the record of a server may outlive it
            alive = "jupyter" in " ".join(psutil.Process(other["pid"]).cmdline())
            if (
                alive
                and other["pid"] != os.getpid()
                and Path(other["root_dir"]).samefile(server.root_dir)
            ):
                print(f"Your labs are already open, at {other['url']}lab?token={other['token']}")
                print("Reload that page to see any changes to the course.")
                raise SystemExit


def _load_jupyter_server_extension(server: ServerApp) -> None:
    _yield_to_an_open_copy(server)
    base, static = f"{server.base_url}bayeslabs", {"path": Path(__file__).with_name("static")}
    routes: list[Any] = [(f"{base}/home", Home), (f"{base}/paper/(.+)", Paper)]
    server.web_app.add_handlers(
        ".*", [*routes, (f"{base}/static/(.+)", web.StaticFileHandler, static)]
    )
    # Terminals inherit this, and so find `jupyter` and `bayeslabs` with no environment active.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    server.io_loop.add_callback(_keep_path_in_terminals, server)


def _keep_path_in_terminals(server: ServerApp) -> None:
    """A login shell would set PATH afresh."""
    if terminals := server.web_app.settings.get("terminal_manager"):
        terminals.shell_command = [word for word in terminals.shell_command if word != "-l"]
