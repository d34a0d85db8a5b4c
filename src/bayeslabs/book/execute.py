"""Run the notebooks that the cache cannot serve, side by side."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, suppress
from copy import deepcopy
from pathlib import Path

import joblib
import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from tqdm import tqdm

from bayeslabs.book.cache import Cache, Run
from bayeslabs.course import Course
from bayeslabs.errors import UserError
from bayeslabs.notebooks.myst import Source, read

CELL_SECONDS = 1200
NOTEBOOK_BYTES = 1.5 * 2**30


def executed_notebook(page: str | Path, root: Path | None = None) -> NotebookNode:
    """Return a page such as `"chapters/NAME.md"` with the outputs of its latest run.

    Hidden cells are included. The page is executed first only if the cache cannot serve it.
    """
    root = root or Course.find().root
    source = read(root / page)
    return execute([source], Cache(root))[source.path]


def execute(sources: list[Source], cache: Cache) -> dict[Path, NotebookNode]:
    """Return each notebook with its outputs. A failure is raised once the others are cached."""
    notebooks = {s.path: notebook for s in sources if (notebook := cache.get(s)) is not None}
    stale = [source for source in sources if source.path not in notebooks]
    if not stale:
        return notebooks
    stale.sort(key=cache.expected_seconds, reverse=True)
    fit_in_memory = max(1, int(psutil.virtual_memory().available / NOTEBOOK_BYTES))
    workers = min(len(stale), joblib.cpu_count(), fit_in_memory)
    tqdm.write(f"Executing {len(stale)} of {len(sources)} notebooks, {workers} at a time.")

    failures = []
    managers: list[AsyncKernelManager] = []
    cells = sum(len(source.runnable) for source in stale)
    with (
        tqdm(total=cells, unit="cell", disable=None, leave=False) as bar,
        ThreadPoolExecutor(workers) as pool,
    ):
        jobs = {pool.submit(_run, source, cache, bar, managers): source for source in stale}
        try:
            for job in as_completed(jobs):
                try:
                    notebooks[jobs[job].path] = job.result()
                except UserError as error:
                    failures.append(str(error))
        except BaseException:
            # Kernels have a session of their own, so Ctrl-C does not reach them.
            pool.shutdown(wait=False, cancel_futures=True)
            while not all(job.done() for job in jobs):
                for manager in managers:
                    with suppress(AttributeError):
                        manager.provisioner.process.kill()  # type: ignore[union-attr]
                time.sleep(0.1)
            raise
    if failures:
        raise UserError("\n\n".join(failures))
    return notebooks


def _run(
    source: Source, cache: Cache, bar: tqdm, managers: list[AsyncKernelManager]
) -> NotebookNode:
    name = cache.name(source.path)
    # With no folders to search, `python3` is this interpreter, whatever kernels are installed.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    managers.append(manager)
    with closing(Run(cache, source)) as run:
        cells = deepcopy(list(source.runnable.values()))
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(run.prelude()), *cells]
        )
        client = NotebookClient(notebook, manager, timeout=CELL_SECONDS, startup_timeout=300)
        with (
            Path(os.devnull).open("w") as silence,
            client.setup_kernel(
                cwd=source.path.parent,
                env=os.environ | run.variables,
                stderr=silence,
                cleanup_kc=True,
            ),
        ):
            client.execute_cell(notebook.cells[0], 0, store_history=False)
            for number, index in enumerate(source.runnable):
                try:
                    client.execute_cell(notebook.cells[number + 1], number + 1)
                except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                    tqdm.write(f"  failed    {name}")
                    detail = re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip()
                    where = f"{name}:{source.line(index)}: cell {number}"
                    raise UserError(f"{where} failed. {detail}") from error
                bar.update()
        tqdm.write(f"  executed  {name} in {time.monotonic() - run.started:.0f} s")
        return run.save([cell.outputs for cell in notebook.cells[1:]])
