"""Building a copy of the site, beside a Jupyter Book that executes the notebooks in its own way."""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import yaml
from timing import BAYESLABS, ROOT, medians, run, seconds, show

from bayeslabs.book.contents import pages, shown_with_outputs


def stock_config(book: Path) -> Path:
    """The course's settings, with Jupyter Book's own execution cache in place of our extension."""
    config = yaml.safe_load((book / "_config.yml").read_text(encoding="utf-8"))
    listed = pages(book, book / "_toc.yml")
    executed = {source.path for source in shown_with_outputs(listed)}
    skipped = [f"*{page.relative_to(book)}" for page in listed if page not in executed]
    config["execute"] = {"execute_notebooks": "cache", "timeout": -1, "exclude_patterns": skipped}
    config["sphinx"]["config"]["extensions"].remove("bayeslabs.book.extension")
    path = book.parent / "stock.yml"
    path.write_text(yaml.safe_dump(config), encoding="utf-8")
    return path


def main(book: Path, rounds: int) -> None:
    shutil.copytree(ROOT, book, ignore=shutil.ignore_patterns(".*", "_build", "my-labs"))

    def from_empty(*command: object) -> float:
        shutil.rmtree(book / "_build", ignore_errors=True)
        return seconds(lambda: run(*command, cwd=book))

    def after(old: str, new: str) -> tuple[float, int]:
        page, printed = book / "chapters" / "03-penguins.md", []
        page.write_text(page.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
        taken = seconds(lambda: printed.append(run(BAYESLABS, "build", cwd=book)))
        return taken, len(re.findall("executed ", printed[0]))

    stock = (BAYESLABS.with_name("jupyter-book"), "build", ".", "--config", stock_config(book))
    contenders = {
        "jupyter-book build": lambda: from_empty(*stock),
        "bayeslabs build": lambda: from_empty(BAYESLABS, "build"),
    }
    times = medians(contenders, rounds)
    show("Seconds", times | {"speed": times["jupyter-book build"] / times["bayeslabs build"]})
    edits = {"prose": after("\n# ", "\n# Edited: "), "a cell": after("\nSEED", "\n# edited\nSEED")}
    show("After editing", pd.DataFrame(edits, ["seconds", "notebooks rerun"]).T)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__ + " Run `make book` first, to compile.")
    parser.add_argument("--rounds", type=int, default=3)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "book", parser.parse_args().rounds)
