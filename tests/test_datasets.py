"""`load`. Downloads are tested on made-up files, from a loopback server that the tests start."""

import hashlib
import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

import pandas as pd
import pooch
import pytest
from bundled import COURSE

from bayeslabs import load
from bayeslabs.course import Course
from bayeslabs.datasets import DataUnavailable
from bayeslabs.errors import UserError
from bayeslabs.files import write

SHIPPED_ROWS = {
    "penguins": 344,
    "diabetes": 442,
    "income": 2000,
    "elephants": 288,
    "sparrows": 116,
    "moth_eggs": 39,
    "mammals": 62,
    "wages": 534,
    "frogs": 212,
    "grouse_ticks": 403,
    "roaches": 262,
    "radon": 919,
}
CLASSIC_ROWS = {
    "seals": 9665,
    "body_fat": 12,
    "deet": 52,
    "zoo": 20,
    "earnings": 1059,
    "willow_tit": 237,
    "whitefly": 640,
    "income_2016": 3313,
}
MADE_UP = b"wing.cm,eggcount,spare\r1.5,2,0\r2.5,,0"
TIDY = pd.DataFrame({"wing_cm": [1.5, 2.5], "egg_count": [2, None]})


def assert_tidy(table, rows):
    assert len(table) == rows
    assert [name for name in table if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name)] == []


@pytest.mark.parametrize("name", SHIPPED_ROWS)
def test_a_shipped_table_loads_from_any_directory(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert_tidy(load(name), SHIPPED_ROWS[name])


def test_missing_values_are_kept():
    assert load("penguins")["bill_depth_mm"].isna().sum() == 2


def test_changing_a_table_does_not_change_the_next():
    table = load("sparrows")
    table["weight"] = 0
    assert load("sparrows")["weight"].min() > 0


@pytest.mark.parametrize("name", ["penguin", "", "../data/penguins", None, ["penguins"]])
def test_a_wrong_name_lists_the_right_ones(name):
    with pytest.raises(ValueError, match="There is no table") as caught:
        load(name)
    assert {*SHIPPED_ROWS, *CLASSIC_ROWS} <= set(re.findall(r"\w+", str(caught.value)))


def test_every_classic_set_is_pinned_to_a_commit_and_a_checksum():
    assert COURSE.downloads.keys() == CLASSIC_ROWS.keys()
    for source in COURSE.downloads.values():
        assert re.fullmatch(r"https://\S+/[0-9a-f]{40}/\S+\.csv", source["url"])
        assert re.fullmatch(r"[0-9a-f]{64}", source["sha256"])


@pytest.mark.skipif(not os.environ.get("BAYESLABS_DATA"), reason="BAYESLABS_DATA is not set")
@pytest.mark.parametrize("name", CLASSIC_ROWS)
def test_a_classic_set_loads_from_a_local_folder(name):
    assert_tidy(load(name), CLASSIC_ROWS[name])


class Publisher(ThreadingHTTPServer):
    """Serves one folder on the loopback interface, and counts the requests."""

    def __init__(self, folder):
        self.file = folder / "made up.csv"
        self.requests = 0
        self.online = True
        super().__init__(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))

    def verify_request(self, request, client_address):
        self.requests += 1
        return self.online


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """Where the made-up set is kept once it has been downloaded."""
    monkeypatch.delenv("BAYESLABS_DATA", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda project: tmp_path / "cache" / project)
    return tmp_path / "cache" / "bayeslabs" / "made_up.csv"


@pytest.fixture
def publisher(tmp_path, monkeypatch, cache):
    """A server of the only classic set that `load` knows during the test."""
    (tmp_path / "site").mkdir()
    with Publisher(tmp_path / "site") as server:
        server.file.write_bytes(MADE_UP)
        listed = f"""[made_up]
url = "http://127.0.0.1:{server.server_port}/{quote(server.file.name)}"
sha256 = "{hashlib.sha256(MADE_UP).hexdigest()}"
renamed.eggcount = "egg_count"
dropped = ["spare"]
"""
        write(tmp_path / "bayeslabs.toml", b"")
        write(tmp_path / "data" / "downloads.toml", listed.encode())
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def refusal(cause, path):
    """Check that `load` names the cause, what to download and where to put it."""
    with pytest.raises(DataUnavailable, match=cause) as caught:
        load("made_up")
    assert isinstance(caught.value, UserError)
    assert Course.find().downloads["made_up"]["url"] in str(caught.value)
    assert str(path) in str(caught.value)


def test_a_classic_set_is_downloaded_once_and_tidied(publisher, cache):
    for _ in range(2):
        pd.testing.assert_frame_equal(load("made_up"), TIDY)
    assert publisher.requests == 1
    assert cache.read_bytes() == MADE_UP


def test_offline_the_message_gives_steps_that_work(publisher, cache):
    publisher.online = False
    refusal("offline", cache)
    cache.write_bytes(MADE_UP)
    pd.testing.assert_frame_equal(load("made_up"), TIDY)


def test_a_withdrawn_file_is_reported(publisher, cache):
    publisher.file.unlink()
    refusal("answered 404", cache)


@pytest.mark.parametrize("served", [MADE_UP[:-3], b"<html>Sign in to use this network</html>"])
def test_a_wrong_download_is_not_kept(publisher, cache, served):
    publisher.file.write_bytes(served)
    refusal("what was downloaded differs", cache)
    assert list(cache.parent.iterdir()) == []


def test_a_changed_copy_is_reported_and_left_alone(publisher, cache):
    load("made_up")
    saved_again = b"\xef\xbb\xbf" + MADE_UP.replace(b"\r", b"\r\n")
    cache.write_bytes(saved_again)
    refusal("spreadsheet", cache)
    assert cache.read_bytes() == saved_again


def test_a_cache_that_cannot_be_written_is_reported(publisher, cache):
    cache.parents[1].write_text("a file where the folder should be")
    refusal("cannot be read or written", cache)


def test_bayeslabs_data_is_read_and_never_downloaded_to(publisher, tmp_path, monkeypatch):
    copy = tmp_path / "my data" / "made_up.csv"
    monkeypatch.setenv("BAYESLABS_DATA", str(copy.parent))
    refusal("that folder has no made_up.csv", copy)
    copy.parent.mkdir()
    copy.write_bytes(MADE_UP + b"\r3.5,1,0")
    refusal("differs from the published file", copy)
    copy.write_bytes(MADE_UP)
    pd.testing.assert_frame_equal(load("made_up"), TIDY)
    assert publisher.requests == 0


def test_an_empty_bayeslabs_data_counts_as_unset(publisher, cache, monkeypatch):
    monkeypatch.setenv("BAYESLABS_DATA", "")
    load("made_up")
    assert cache.exists()
