"""A course's tables, by name: those that it ships, and those that it fetches."""

import os
import warnings
from pathlib import Path

import msgspec
import pandas as pd

from bayeslabs.course import DOWNLOADS, Course
from bayeslabs.errors import UserError


class DataUnavailable(UserError):
    """A table that must be fetched is not on this computer, and cannot be had."""


class Download(msgspec.Struct, forbid_unknown_fields=True):
    url: str
    sha256: str
    renamed: dict[str, str] = {}
    dropped: list[str] = []


def load(name: str) -> pd.DataFrame:
    """Return one of the course's tables, by name, as a new data frame.

    One that the course does not ship is downloaded on first use, or read from the folder that the
    environment variable `BAYESLABS_DATA` names. If it cannot be had, `DataUnavailable` says what to
    download and where to put it.
    """
    return table(Course.find(), name)


def data_path(name: str) -> Path:
    """Where the course keeps a file or a folder of data that is not one table."""
    course = Course.find()
    if path := course.data(name):
        return path
    raise FileNotFoundError(f"The course at {course.root} has no data/{name}.")


def table(course: Course, name: str) -> pd.DataFrame:
    plain = isinstance(name, str) and Path(name).name == name
    if plain and (path := course.data(f"{name}.csv")):
        return pd.read_csv(path)
    if not plain or name not in course.downloads:
        raise ValueError(
            f"There is no table {name!r} in the course at {course.root}. Choose from: "
            f"{', '.join(sorted({*course.tables, *course.downloads}))}."
        )
    source = _download(course, name)
    found = pd.read_csv(fetch(course, name)).drop(columns=source.dropped)
    return found.rename(columns=lambda old: source.renamed.get(old, old.replace(".", "_")))


def _download(course: Course, name: str) -> Download:
    try:
        return msgspec.convert(course.downloads[name], Download)
    except msgspec.ValidationError as error:
        raise UserError(f"{DOWNLOADS}, [{name}]: {error}.") from None


def fetch(course: Course, name: str) -> Path:
    """Where a verified copy of a table is, after downloading it if need be.

    With `BAYESLABS_DATA` set, that folder is only read, and nothing is downloaded.
    """
    # Imported here so that the shipped tables do not wait for them.
    with warnings.catch_warnings():
        # In a notebook, pooch's import of tqdm asks for widgets, though we show no progress bar.
        warnings.filterwarnings("ignore", message="IProgress not found")
        import pooch
        import requests

    source = _download(course, name)
    chosen = os.environ.get("BAYESLABS_DATA")
    path = Path(chosen or pooch.os_cache("bayeslabs")).expanduser().absolute() / f"{name}.csv"

    def unavailable(cause: str) -> DataUnavailable:
        return DataUnavailable(
            f"The table {name!r} is not available: {cause}.\n"
            f"Download\n    {source.url}\nand put it, unchanged, at\n    {path}\n"
            "To keep such tables in another folder, set BAYESLABS_DATA to that folder."
        )

    try:
        if path.exists():
            if pooch.file_hash(str(path)) != source.sha256:
                # Never replaced for the user: the difference may be their own work.
                raise unavailable(
                    "the copy on this computer differs from the published file "
                    "(even saving it from a spreadsheet changes it)"
                )
        elif chosen:
            raise unavailable(f"BAYESLABS_DATA is set, and that folder has no {path.name}")
        else:
            pooch.retrieve(source.url, source.sha256, fname=path.name, path=path.parent)
    except requests.HTTPError as error:
        raise unavailable(f"the publisher answered {error}") from None
    except requests.RequestException:
        raise unavailable("the download failed, so you may be offline") from None
    except ValueError:
        raise unavailable("what was downloaded differs from the published file") from None
    except OSError as error:
        raise unavailable(f"its file cannot be read or written ({error})") from None
    return path
