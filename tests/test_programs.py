"""The pages show the programs as they are, and the recorded draws come from them."""

import json
import re
import shutil

import pytest
import record_draws
from bundled import ROOT
from sync_listings import CHAPTERS, LISTING, synced

PAGES = sorted(CHAPTERS.glob("*.md"))


@pytest.fixture
def course(tmp_path):
    for folder in ("chapters", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    return tmp_path


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_listing_is_its_file(page):
    assert synced(page) == page.read_text("utf-8"), "run `python scripts/sync_listings.py`"


def test_every_program_is_shown():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    shown = {match["file"] for match in LISTING.finditer(text)}
    assert shown == {f"programs/{path.name}" for path in CHAPTERS.glob("programs/*.*")}


def test_an_edited_program_reaches_its_listing(course):
    page = course / record_draws.LAB
    edit(course / "chapters/programs/logistic.jags", "dbern", r"d\1bern")
    assert synced(page) == page.read_text("utf-8").replace("dbern", r"d\1bern")


def test_the_recording_is_current():
    assert record_draws.changed(ROOT) == [], "run `make record-draws`"


def test_each_recorded_run_names_its_engine():
    folder = ROOT / record_draws.DRAWS
    runs = json.loads((folder / "runs.json").read_text("utf-8"))
    assert sorted(runs) == sorted(path.stem for path in folder.glob("*.csv"))
    for name, notes in runs.items():
        engine = "JAGS" if "-jags" in name else "CmdStan"
        assert re.fullmatch(rf"{engine} \d+(\.\d+)+", notes["engine"])


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("chapters/programs/linear.jags", "dnorm(0, 0.0001)", "dnorm(0, 100)"),
        ("chapters/programs/poisson.stan", "log_exposure + ", ""),
        ("data/frogs.csv", "\n1,", "\n0,"),
        (record_draws.LAB, 'roaches["roach1"] / 100', 'roaches["roach1"] / 10'),
        (record_draws.LAB, "iter_sampling=2000,", "iter_sampling=20,"),
    ],
)
def test_a_changed_program_table_or_call_makes_the_recording_stale(course, file, old, new):
    edit(course / file, old, new)
    assert record_draws.changed(course) == [file]


def test_changed_prose_does_not(course):
    edit(course / record_draws.LAB, "## Summary", "## In short")
    assert record_draws.changed(course) == []
