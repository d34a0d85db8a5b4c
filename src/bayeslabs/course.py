"""A course: a folder with a `bayeslabs.toml`. Only this module knows where it keeps things.

The wheel's build imports this, so it uses the standard library alone.
"""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from bayeslabs.errors import UserError

PACKAGE = Path(__file__).parent
WORKING_COPY = "my-labs"  # where `make lab` and binder/postBuild put a student's copy
MARKER = "bayeslabs.toml"
BUNDLED = "bayeslabs"  # what `uses` calls the course that comes with the package
DOWNLOADS = "data/downloads.toml"
RELEASED = ".key"  # the ending of a lab's references in a release


class Audience(IntEnum):
    """Each gets the files of those before it."""

    NOTEBOOK = 1
    STUDENT = 2
    AUTHOR = 3


# Beside these, the settings `files` and `pages` add to the first two.
FILES = {
    Audience.NOTEBOOK: [],
    Audience.STUDENT: ["chapters/*.md", "exercises/*.ipynb"],
    Audience.AUTHOR: [
        *(MARKER, "_config.yml", "_toc.yml", "requirements.txt", "*.md"),
        *("checks/*.*", "data/**/*", "figures/*", "solutions/*.md"),
    ],
}
SETTINGS = {"uses": str, "files": list, "pages": list}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {error}") from None


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def bundled(cls) -> Course:
        """A wheel carries it inside the package, and a checkout has it at the top."""
        return cls(PACKAGE / "course" if (PACKAGE / "course").is_dir() else PACKAGE.parents[1])

    @classmethod
    def find(cls, start: Path | None = None) -> Course:
        """The course that holds the working folder or, if none does, the bundled one."""
        here = Path(start or os.environ.get("BAYESLABS_COURSE") or Path.cwd()).resolve()
        found = (folder for folder in (here, *here.parents) if (folder / MARKER).is_file())
        return cls(root) if (root := next(found, None)) else cls.bundled()

    @cached_property
    def settings(self) -> dict[str, Any]:
        path = self.root / MARKER
        settings = read_toml(path) if path.exists() else {}
        for name, value in settings.items():
            texts = value if isinstance(value, list) else [value]
            if type(value) is not SETTINGS.get(name) or not all(isinstance(t, str) for t in texts):
                raise UserError(
                    f"{path}: {name} = {value!r} is not a setting. They are `uses`, a folder or "
                    f'"{BUNDLED}", and `files` and `pages`, each a list of patterns.'
                )
            if name != "uses" and any(
                Path(t).anchor or ".." in Path(t).parts or not t for t in texts
            ):
                raise UserError(f"{path}: each pattern in `{name}` must be inside the course.")
        return settings

    @cached_property
    def chain(self) -> list[Course]:
        """This course, then the one that it uses, and so on."""
        chain = [self]
        while uses := chain[-1].settings.get("uses"):
            used = self.bundled() if uses == BUNDLED else Course((chain[-1].root / uses).resolve())
            if used in chain or not (used.root / MARKER).is_file():
                why = "is already in use" if used in chain else f"has no {MARKER}"
                raise UserError(f"{chain[-1].root / MARKER}: the course {uses!r} {why}.")
            chain.append(used)
        return chain

    # Labs

    def _names(self, folder: str, ending: str) -> list[str]:
        names = (path.name.removesuffix(ending) for path in self.root.glob(f"{folder}/*{ending}"))
        return sorted(name for name in names if name != "README" and not name.startswith("."))

    @property
    def own_labs(self) -> list[str]:
        return self._names("solutions", ".md") or self._names("checks", RELEASED)

    @property
    def labs(self) -> list[str]:
        return list(dict.fromkeys(name for course in self.chain for name in course.own_labs))

    def home(self, lab: str) -> Course:
        """The course whose own lab this is."""
        for course in self.chain:
            if lab in course.own_labs:
                return course
        choices = f"Choose from: {', '.join(self.labs)}." if self.labs else "It has none yet."
        raise UserError(f"there is no lab {lab!r} in the course at {self.root}. {choices}")

    def lesson(self, lab: str) -> Path:
        return self.home(lab).root / "chapters" / f"{lab}.md"

    def solution(self, lab: str) -> Path:
        return self.home(lab).root / "solutions" / f"{lab}.md"

    def earlier(self, lab: str) -> Path:
        """The lines that its template once had, and that students' notebooks may still hold."""
        return self.references(lab).with_name(f"{lab}.earlier.txt")

    def template(self, lab: str) -> Path:
        return self.home(lab).root / "exercises" / f"{lab}.ipynb"

    def checks(self, lab: str) -> Path:
        return self.home(lab).root / "checks" / f"{lab}.py"

    def references(self, lab: str, version: str = "") -> Path:
        if version:
            return self.versions / lab / f"{version}.json"
        ending = ".json" if self.solution(lab).exists() else RELEASED
        return self.checks(lab).with_name(lab + ending)

    @property
    def versions(self) -> Path:
        """Who was dealt what, and the secret from which it was dealt."""
        return self.root / "versions"

    def deal(self, lab: str) -> Path:
        return self.versions / f"{lab}.json"

    @property
    def figures(self) -> Path:
        return self.root / "figures"

    # Data

    def data(self, name: str) -> Path | None:
        """A file or a folder in the nearest `data` that has it."""
        return next(filter(Path.exists, (one.root / "data" / name for one in self.chain)), None)

    @property
    def tables(self) -> list[str]:
        return sorted({name for course in self.chain for name in course._names("data", ".csv")})

    @cached_property
    def downloads(self) -> dict[str, dict[str, Any]]:
        """Tables that `load` fetches, as their list describes them."""
        lists = filter(Path.exists, (course.root / DOWNLOADS for course in reversed(self.chain)))
        return {name: entry for path in lists for name, entry in read_toml(path).items()}

    def download_list(self, names: list[str]) -> dict[str, bytes]:
        """A list of just these, for another folder."""
        lines = []
        for name in names:
            lines.append(f"[{json.dumps(name)}]")
            for key, value in self.downloads[name].items():
                pairs = value.items() if isinstance(value, dict) else []
                lines += [f"{key}.{json.dumps(k)} = {json.dumps(v)}" for k, v in pairs]
                lines += [] if isinstance(value, dict) else [f"{key} = {json.dumps(value)}"]
        return {DOWNLOADS: "\n".join(lines).encode()} if names else {}

    def files(self, audience: Audience) -> dict[str, Path]:
        """By their paths within a course, those of the courses that it uses included."""
        found: dict[str, Path] = {}
        for course in reversed(self.chain):
            patterns = [pattern for who in Audience if who <= audience for pattern in FILES[who]]
            patterns += course.settings.get("files", [])
            patterns += course.settings.get("pages", []) * (audience >= Audience.STUDENT)
            found |= dict(course._matching(patterns))
        return dict(sorted(found.items()))

    def named_in(self, code: str) -> dict[str, Path]:
        """The data files that this code names: as `"table"`, or by a path that ends in theirs."""
        quoted = {a or b for a, b in re.findall(r"""(?="([^"\n]+)"|'([^'\n]+)')""", code)}
        quoted = {text.replace("\\", "/").rpartition("data/")[2] for text in quoted}
        found = {}
        for course in reversed(self.chain):
            for name, path in course._matching(["data/**/*"]):
                inside = name.removeprefix("data/")
                if quoted & {inside, inside.removesuffix(".csv"), inside.partition("/")[0]}:
                    found[name] = path
        return dict(sorted(found.items()))

    def _matching(self, patterns: list[str]) -> Iterator[tuple[str, Path]]:
        for path in (path for pattern in patterns for path in self.root.glob(pattern)):
            name = path.relative_to(self.root)
            if path.is_file() and not any(part.startswith(".") for part in name.parts):
                yield name.as_posix(), path
