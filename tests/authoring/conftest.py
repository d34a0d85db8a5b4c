import shutil

import pytest
from homework import run

from bayeslabs.files import write


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    folder = tmp_path_factory.mktemp("started")
    run(folder, "new", "my course")
    return folder / "my course"


@pytest.fixture
def course(started, tmp_path):
    """As `bayeslabs new` leaves it."""
    return shutil.copytree(started, tmp_path / "my course")


@pytest.fixture
def bare(tmp_path):
    """Makes a course of these files, and returns its folder."""

    def make(files, settings=""):
        for name, text in {"bayeslabs.toml": settings, **files}.items():
            write(tmp_path / "bare" / name, text.encode())
        return tmp_path / "bare"

    return make
