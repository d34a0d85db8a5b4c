"""Let nbval run MyST notebooks: `pytest chapters solutions`. A passing run fills the cache."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from nbval.kernel import CURRENT_ENV_KERNEL_NAME, RunningKernel
from nbval.plugin import IPyNbCell, IPyNbFile

from bayeslabs.book.cache import Cache, Run
from bayeslabs.notebooks.myst import read, tags

STARTUP_SECONDS = 300


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--engines", action="store_true", help="run notebooks that need JAGS and Stan")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".md" and not file_path.is_relative_to(parent.config.rootpath / "tests"):
        return MystFile.from_parent(parent, path=file_path)
    return None


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Put the longest notebooks first, so that the workers finish together."""
    items.sort(key=lambda item: -item.parent.seconds if isinstance(item.parent, MystFile) else 0)


class MystCell(IPyNbCell):  # type: ignore[misc]
    def runtest(self) -> None:
        super().runtest()
        self.parent.passed(self.cell_num, self.test_outputs)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.parent.source.line(list(self.parent.source.runnable)[self.cell_num])
        return self.path, line - 1, f"{self.parent.nodeid}:{line}: cell {self.cell_num}"


class MystFile(IPyNbFile):  # type: ignore[misc]
    def collect(self) -> Iterator[MystCell]:
        self.source = read(self.path)
        self.cache = Cache(self.config.rootpath)
        self.seconds = self.cache.expected_seconds(self.source)
        if self.source.needs == "classic-data" and not os.environ.get("BAYESLABS_DATA"):
            pytest.skip(f"{self.nodeid} needs the classic data: set BAYESLABS_DATA to their folder")
        if self.source.needs == "engines" and not self.config.option.engines:
            pytest.skip(f"{self.nodeid} needs JAGS and Stan: run `make test-engines`")
        for number, cell in enumerate(self.source.runnable.values()):
            expected = "raises-exception" in tags(cell)
            options = {"skip": False, "check": False, "check_exception": expected}
            yield MystCell.from_parent(
                self, name=f"cell {number}", cell_num=number, cell=cell, options=options
            )

    def setup(self) -> None:
        self.outputs: dict[int, Any] = {}
        self.run = Run(self.cache, self.source)
        self.addfinalizer(self.run.close)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.run.variables.items():
                patch.setenv(name, value)
            self.kernel = RunningKernel(CURRENT_ENV_KERNEL_NAME, self.path.parent, STARTUP_SECONDS)
        client = self.kernel.kc
        reply = client.execute(self.run.prelude(), silent=True, reply=True, timeout=STARTUP_SECONDS)
        assert reply["content"]["status"] == "ok", reply["content"]
        # nbval turns history off, and then a trailing semicolon hides nothing, unlike in Jupyter.
        self.kernel.execute_cell_input = partial(client.execute, stop_on_error=False)

    def passed(self, number: int, outputs: Any) -> None:
        self.outputs[number] = outputs
        if list(self.outputs) == list(range(len(self.source.runnable))):
            self.run.save(list(self.outputs.values()))
