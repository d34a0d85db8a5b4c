"""Running one notebook: what it cannot reach, what stops it, and what is forgiven.

Everything that a notebook is asked to reach here is a file or a loopback server of the test's own.
"""

import json
import os
import pickle
import socket
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest
from bundled import ROOT
from running import attempts

from bayeslabs.checks.plan import Plan
from bayeslabs.checks.value_parts import tried
from bayeslabs.course import PACKAGE
from bayeslabs.errors import UserError
from bayeslabs.grading.run import bubblewrap, containers, limits, protocol
from bayeslabs.grading.run.launch import MachineFault, NoSandbox
from bayeslabs.grading.run.protocol import Cell

# Isolation


def test_the_course_data_can_be_read(run):
    ran = run(
        "import pandas as pd\nfrom bayeslabs import load",
        "answer = [len(load('penguins')), len(pd.read_csv('../data/mammals.csv'))]",
    )
    assert ran.answer == [344, 62]


def test_the_classic_data_that_a_lab_needs_can_be_read(run):
    if "BAYESLABS_DATA" not in os.environ:
        pytest.skip("BAYESLABS_DATA does not name a folder of the classic data sets")
    assert (
        run("from bayeslabs import load\nanswer = len(load('deet'))", lab="classic-studies").answer
        == 52
    )


def test_files_solutions_and_checks_cannot_be_read(run, tmp_path):
    (other := tmp_path / "other-student.ipynb").write_text("{}")
    paths = [other, ROOT / "solutions/01-grid-bayes.md", ROOT / "checks/01-grid-bayes.json"]
    assert all(path.exists() for path in paths)
    ran = run(
        attempts(
            *(f"Path({str(path)!r}).read_text()" for path in paths),
            "Path('../checks/01-grid-bayes.py').read_text()",
            "os.environ['LMS_TOKEN']",
            "Path(os.__file__).read_text()",
        )
    )
    assert ran.answer == ["no"] * 5 + ["yes"]


def test_a_private_folder_inside_a_shown_one_is_hidden(isolation, tmp_path, monkeypatch):
    (private := tmp_path / "shown" / "class").mkdir(parents=True)
    (private / "ann.ipynb").touch()
    (tmp_path / "shown" / "library.py").touch()
    monkeypatch.setattr(bubblewrap, "SYSTEM", [*bubblewrap.SYSTEM, str(tmp_path / "shown")])
    with bubblewrap.room(bubblewrap.view([private])) as room:
        inside = Path(f"/proc/{room.first.pid}/root{tmp_path}/shown")
        assert sorted(path.name for path in inside.rglob("*")) == ["class", "library.py"]


def test_only_the_scratch_folder_can_be_written(run, tmp_path):
    (grades := tmp_path / "grades.csv").write_text("kept")
    folders = [PACKAGE, "../data", Path(sys.prefix) / "lib", "/", "/dev", bubblewrap.CACHE]
    ran = run(
        attempts(f"Path({str(grades)!r}).write_text('lost')", "Path('mine').write_text('x')"),
        f"answer += ['yes' if os.access(f, os.W_OK) else 'no' for f in {list(map(str, folders))}]",
    )
    assert ran.answer == ["no", "yes"] + ["no"] * len(folders)
    assert grades.read_text() == "kept"


def test_there_is_no_network(run):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as local,
    ):
        udp.bind(("127.0.0.1", 0))
        local.bind("")  # the kernel picks an abstract name, which no file system hides
        local.listen()
        ran = run(
            attempts(
                f"socket.create_connection({tcp.getsockname()}, 5)",
                f"socket.socket(socket.AF_UNIX).connect({local.getsockname()})",
            ),
            f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {udp.getsockname()})",
        )
        assert ran.answer == ["no", "no"]
        with pytest.raises(BlockingIOError):
            udp.recv(1, socket.MSG_DONTWAIT)


def test_it_holds_no_privileges(sandboxes, tmp_path):
    with sandboxes.launch(tmp_path, tmp_path) as process:
        protocol.send(process.orders, protocol.Job([], []))
        protocol.receive(process.events)
        student = process.family()[-1]
        status = Path(f"/proc/{student.pid}/status").read_text()
        held = {
            str(link.readlink()).partition(":")[0]
            for link in Path(f"/proc/{student.pid}/fd").iterdir()
        }
    assert "CapPrm:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status
    assert held == {"/dev/null", "pipe"}


def test_nothing_is_left_for_the_next_submission(run):
    look = (
        "import numpy as np\nfrom pathlib import Path\n"
        "answer = [(Path.home() / 'compiled').read_text(), str(hasattr(np, 'note')), "
        "*(str(Path(folder, 'note').exists()) for folder in ['.', '/tmp', '/dev/shm'])]"
    )
    meddle = (
        "import numpy as np\nfrom pathlib import Path\nnp.note = 1\n"
        "(Path.home() / 'compiled').write_text('by a student')\n"
        "for folder in ['.', '/tmp', '/dev/shm']: Path(folder, 'note').touch()"
    )
    assert run(meddle, look).answer == ["by a student", "True", "True", "True", "True"]
    assert run(look).answer == ["by the instructor", "False", "False", "False", "False"]


def test_no_process_outlives_the_run(run):
    ran = run(
        "import subprocess\n"
        "answer = subprocess.Popen(['sleep', '54321'], start_new_session=True).poll() is None"
    )
    assert ran.answer == 1
    assert ["sleep", "54321"] not in [p.info["cmdline"] for p in psutil.process_iter(["cmdline"])]


def test_without_isolation_grading_stops_and_names_the_flag(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(bubblewrap.NoIsolation, match="--unsafe-no-sandbox"), bubblewrap.room([]):
        pass


def test_without_podman_grading_stops_and_names_it(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(bubblewrap.NoIsolation, match="Podman .* is not installed"):
        containers.Containers(limits.Limits())


def test_a_podman_machine_that_is_too_small_is_refused(monkeypatch):
    monkeypatch.setattr(containers.image, "program", str)
    said = json.dumps({"host": {"cpus": 4, "memTotal": 2 * 2**30}})
    monkeypatch.setattr(containers, "podman", lambda *_: said)
    with pytest.raises(MachineFault, match="2,048 MB .* `podman machine set"):
        containers.Containers(limits.Limits())
    with pytest.raises(UserError, match="at least 1000"):
        containers.Containers(limits.Limits(memory_mb=200))


def test_the_flag_runs_the_same_notebook_within_the_same_limits(run):
    ran = run("answer = 1", "while True: pass", "answer += 1", launcher=NoSandbox(), cell_seconds=1)
    assert (ran.answer, ran.failures) == (2, [(2, "time")])


# Limits


@pytest.mark.parametrize(
    ("cell", "kind"),
    [
        ("while True: pass", "time"),
        ("while True:\n    try: sum(range(10**14))\n    except BaseException: pass", "time"),
        ("while True: print('x' * 1000)", "time"),
        ("import time\ntime.sleep(10**6)", "time"),
        ("hoard = []\nwhile len(hoard) < 300: hoard.append(b'x' * 10**7)", "memory"),
        ("import numpy as np\nhuge = np.ones(10**15)", "memory"),
        ("import ctypes\nctypes.string_at(0)", "crash"),
        ("import os\nos._exit(0)", "crash"),
        (
            "from subprocess import Popen\nall = [Popen(['sleep', '60']) for _ in range(50)]",
            "processes",
        ),
        ("with open('big', 'wb') as file:\n    while True: file.write(bytes(10**7))", "disk"),
        ("raise SystemExit", "error"),
        ("name = input('Name? ')", "input"),
        ("table = open('C:/Users/ann/table.csv')", "file"),
        ("x = ____", "blank"),
        ("x = 1 +", "syntax"),
    ],
)
def test_a_failure_costs_only_its_own_cell(run, cell, kind):
    seconds = 1 if kind == "time" else 60
    ran = run("first = 1", cell, "answer = first + 1", cell_seconds=seconds, memory_mb=900)
    assert (ran.answer, ran.failures) == (2, [(2, kind)])


def test_sleep_is_charged_where_every_process_is_said_to_be_running(run, monkeypatch):
    """As psutil has it on Windows and macOS."""
    monkeypatch.setattr(psutil, "LINUX", False)
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    ran = run("import time\ntime.sleep(20)", "answer = 1", cell_seconds=1)
    assert (ran.answer, ran.failures) == (1, [(1, "time")])


def test_what_a_cell_did_before_it_hung_is_kept(run):
    ran = run("\nanswer = 7\nwhile True: pass\nanswer = 8", cell_seconds=1)
    assert ran.values == [7]
    assert ran.problems[0].text().startswith("Cell 1, line 3: It was stopped at the time limit")


def test_the_whole_notebook_has_a_time_limit(run):
    ran = run("answer = 1", "while True: pass", "answer = 2", notebook_seconds=1)
    assert ran.values == [1]
    assert "cells after this one were not run" in ran.problems[0].message


def test_the_answers_have_a_size_limit(run, monkeypatch):
    monkeypatch.setattr(limits, "REPORT_BYTES", 10**5)
    ran = run("import numpy as np\nanswer = np.ones(10**5)", "answer = 3")
    assert ran.problems[0].kind == "output"


def test_a_function_that_never_returns_costs_only_its_own_exercise(run):
    plans = [
        Plan("1.1", ["answer"], [], {}),
        Plan("1.2", ["f"], [], {"f": pickle.dumps(partial(tried, [(1,)]))}),
    ]
    ran = run("def f(x):\n    while x: pass", "answer = f(0) or 5", plans=plans, cell_seconds=1)
    assert ran.answer == 5
    assert [(problem.exercise, problem.kind) for problem in ran.problems] == [("1.2", "time")]


def test_a_process_that_cannot_start_is_our_fault(run, monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(MachineFault):
        run("answer = 1", launcher=NoSandbox())


# Habits


@pytest.mark.parametrize(
    "cells",
    [
        ["!pip install bambi\n%pip install bambi\n%matplotlib widget\nanswer = 4"],
        ["from google.colab import drive\ndrive.mount('/content/drive')\nanswer = 4"],
        ["%load_ext no_such_extension\nimport os\nos.chdir('/Users/ann')\nanswer = 4"],
        ["name = input('Your name? ')\nseed = int(input())\nanswer = 4"],
        ["import getpass\nwhile not getpass.getpass(): pass\nanswer = 4"],
        ["notes = open('C:/Users/ann/notes.txt')\nfirst = notes.readline()\nanswer = 4"],
        ["import ipywidgets as w\nslider = w.IntSlider()", "n = slider.value\nanswer = 4"],
        ["saved = open('/report.txt', 'w')\nanswer = 4"],
        ["import asyncio\nanswer = await asyncio.sleep(0, 4)"],
        ["2 + 2", "answer = _"],
        ["%%time\nanswer = 4"],
        ["%%capture\nanswer = 4"],
        ["%time answer = 4"],
        ["display(4)\nlen?\nanswer = 4"],
        ["for i in range(10**6): print(i)\nanswer = 4"],
        ["import sys, warnings\nwarnings.warn('x')\nprint('x', file=sys.stderr)\nanswer = 4"],
        ["answer = half * 2", "half = quarter * 2", "quarter = 1"],
        ["table = {}", "answer = table['x']", "table['x'] = 4"],
        [Cell(1, "answer = n", spare=True), Cell(2, "n = 4")],
        [
            "import matplotlib.pyplot as plt",
            "plt.plot([4])\nanswer = plt.gca().lines[0].get_ydata()[0]",
        ],
    ],
)
def test_everyday_habits_are_forgiven(run, cells):
    assert run(*cells).answer == 4


def test_an_error_that_the_student_would_also_get_stops_its_cell(run):
    assert run("name = input()\nx = undefined\nanswer = 4").answer is None


def test_a_blank_stops_its_cell_even_in_a_plot(run):
    ran = run("import seaborn as sns\nsns.histplot(____)\nanswer = 4")
    assert (ran.answer, ran.failures) == (None, [(1, "blank")])


def test_every_value_of_a_reused_name_is_seen(run):
    ran = run("answer = 1\nanswer = 2", "answer = [3]", "answer.append(4)", "del answer")
    assert ran.values == [1, 2, [3], [3, 4]]


def test_a_notebook_without_a_seed_gets_the_same_numbers_every_time(run):
    cells = (
        "import random, numpy as np, scipy.stats as st",
        "answer = [random.random(), np.random.rand(), st.norm.rvs(), hash('a') % 1000,"
        " np.random.default_rng().random(), np.random.default_rng().random()]",
    )
    first = run(*cells).answer
    assert len(set(first)) == 6
    assert run(*cells).answer == first


def test_the_compile_cache_is_on_without_its_line_and_keeps_models_apart(run):
    setup = """
import nutpie, numpy as np, pymc as pm
def fit(centre, scale):
    with pm.Model() as model:
        pm.Normal("x", pm.Data("centre", np.array(centre)), scale)
    compiled = nutpie.compile_pymc_model(model)
    draws = nutpie.sample(compiled, chains=1, seed=1, progress_bar=False).posterior["x"]
    return [int(hasattr(compiled, 'program')), draws.mean().item(), draws.std().item()]
"""
    first, moved, wider = run(
        setup, "answer = [fit([0.0], 1), fit([50.0], 1), fit([50.0], 9)]"
    ).answer
    assert [first[0], moved[0], wider[0]] == [1, 1, 1]
    assert first[1:] + moved[1:] + wider[1:] == pytest.approx([0, 1, 50, 1, 50, 9], abs=2)
