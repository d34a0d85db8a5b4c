"""Grading in Podman's containers.

Everything that a notebook is asked to reach here is a file or a loopback server of the test's own.
"""

import os
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import install_podman
import pytest
from bundled import ROOT
from classroom import LAB, LABS, Work, rows, save
from running import attempts, ran

from bayeslabs.cli import main
from bayeslabs.grading.run import containers
from bayeslabs.grading.run.image import podman
from bayeslabs.grading.run.limits import Limits

pytestmark = pytest.mark.container

MEMORY = 1200


@pytest.fixture(scope="module", autouse=True)
def settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("LMS_TOKEN", "made-up-for-this-test")
        if os.environ.get("BAYESLABS_STAND_IN"):
            for name, value in install_podman.VARIABLES.items():
                patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def run(settings, tmp_path_factory):
    launcher = containers.Containers(Limits(memory_mb=MEMORY))
    cache, files = tmp_path_factory.mktemp("lab"), tmp_path_factory.mktemp("files")
    LABS[LAB].stage(files)
    compiling = "from pathlib import Path\n(Path.home() / 'compiled').write_text('ours')"
    ran(partial(launcher.launch, cache, files, fill=True), [compiling])
    launch = partial(launcher.launch, cache, files)
    return lambda *sources, **limits: ran(launch, sources, memory_mb=MEMORY, **limits)


def running():
    return podman("ps", "--quiet", "--filter=name=^bayeslabs-").split()


def test_the_data_can_be_read_but_no_file_solution_or_secret(run, tmp_path):
    (other := tmp_path / "other-student.ipynb").write_text("{}")
    paths = [other, ROOT / f"solutions/{LAB}.md", f"../checks/{LAB}.json", f"../solutions/{LAB}.md"]
    tried = attempts(
        *(f"Path({str(path)!r}).read_text()" for path in paths),
        "os.environ['LMS_TOKEN']",
        "Path(os.__file__).write_text('')",
        "Path('../data/mammals.csv').read_text()",
    )
    assert run(tried).answer == ["no"] * 6 + ["yes"]


def test_there_is_no_network_and_no_privilege(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        found = run(
            attempts(f"socket.create_connection({server.getsockname()}, 5)"),
            "answer += [name for _, name in socket.if_nameindex()] + [str(os.getuid())]",
            "answer += Path('/proc/self/status').read_text().splitlines()",
        ).answer
    assert found[:3] == ["no", "lo", "65534"]
    assert {"CapBnd:\t0000000000000000", "NoNewPrivs:\t1"} <= set(found)


def test_nothing_is_left_for_the_next_submission(run):
    look = "from pathlib import Path\nanswer = (Path.home() / 'compiled').read_text()"
    meddle = "from pathlib import Path\n(Path.home() / 'compiled').write_text('theirs')"
    linger = "import subprocess\nsubprocess.Popen(['sleep', '600'], start_new_session=True)"
    assert run(meddle, linger, look).answer == ["theirs"]
    assert running() == []
    assert run(look).answer == ["ours"]


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("while True: pass", "time"),
        ("import time\ntime.sleep(10**6)", "time"),
        ("hoard = []\nwhile len(hoard) < 300: hoard.append(b'x' * 10**7)", "memory"),
        ("import ctypes\nctypes.string_at(0)", "crash"),
        ("with open('big', 'wb') as file:\n    while True: file.write(bytes(10**7))", "disk"),
    ],
)
def test_a_failure_costs_only_its_own_cell(run, cell, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = run("first = 1", cell, "answer = first + 1", cell_seconds=3 if kind == "time" else 60)
    assert (found.answer, found.failures) == (2, [(2, kind)])
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def handed_in(tmp_path):
    files = {"ann.ipynb": Work(LAB).bytes(), "bob.ipynb": Work(LAB, skip=["1.5"]).bytes()}
    save(tmp_path / "class", files)
    return tmp_path / "class"


def test_a_class_gets_the_marks_that_it_gets_without_containers(handed_in, tmp_path):
    marks = []
    for option in ("--container", "--unsafe-no-sandbox"):
        assert main(["grade", str(handed_in), "--out", str(tmp_path / option[2:]), option]) == 0
        marks.append([float(row["score"]) for row in rows(tmp_path / option[2:] / "grades.csv")])
    assert marks[0] == marks[1]
    assert marks[0][0] > marks[0][1] > 0


def test_no_container_outlives_a_grader_that_is_killed(tmp_path):
    work = Work(LAB).edit("use_style()", "while True: pass")
    save(tmp_path / "class", {"ann.ipynb": work.bytes()})
    program = Path(sys.executable).with_name("bayeslabs")
    command = [program, "grade", tmp_path / "class", "--out", tmp_path / "marks", "--container"]
    with subprocess.Popen(command) as grader:
        while not running():
            assert grader.poll() is None
        time.sleep(5)
        grader.kill()
    deadline = time.monotonic() + 60
    while running():
        assert time.monotonic() < deadline
