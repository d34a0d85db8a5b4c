"""What a submission may use, and how much it has used."""

from contextlib import suppress
from dataclasses import dataclass

import psutil

MB = 2**20
PROCESSES = 32
THREADS = 1024
SCRATCH_BYTES = 512 * MB
REPORT_BYTES = 256 * MB  # of snapshots; what a notebook prints is thrown away
REPORT_MESSAGES = 50_000
RESTARTS = 10
AWAKE_SHARE = 0.1  # of a core: off Linux, a process that uses less is taken to be asleep


@dataclass(frozen=True)
class Limits:
    cell_seconds: float = 120
    notebook_seconds: float = 900
    memory_mb: int = 3072

    @property
    def out_of_memory(self) -> tuple[str, str]:
        return "memory", f"It ran out of memory: the limit is {self.memory_mb:,} MB."


class Meter:
    """Charges CPU time, and time spent asleep, but not time spent waiting for a busy machine."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.notebook_seconds = 0.0
        self.cell_seconds = 0.0
        self._cpu: float | None = None

    def restart(self) -> None:
        """Follow a new process. The notebook's total carries on."""
        self._cpu = None

    @property
    def spent(self) -> bool:
        return self.notebook_seconds > self.limits.notebook_seconds

    def read(self, processes: list[psutil.Process], waited: float) -> tuple[str, str] | None:
        """Charge for the time since the last reading, and name a broken limit if there is one."""
        cpu, resident, threads, running = 0.0, 0, 0, False
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu += sum(process.cpu_times()[:4])
                resident += process.memory_info().rss
                threads += process.num_threads()
                running |= process.status() in (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
        worked = 0.0 if self._cpu is None else cpu - self._cpu
        if not psutil.LINUX:  # only Linux tells a sleeping process from one that awaits its turn
            running = worked > AWAKE_SHARE * waited
        used = 0.0 if self._cpu is None else max(worked, 0.0 if running else waited)
        self._cpu = cpu
        self.cell_seconds += used
        self.notebook_seconds += used

        limits = self.limits
        if len(processes) > PROCESSES or threads > THREADS:
            return "processes", f"It started over {PROCESSES} processes or {THREADS:,} threads."
        if resident > limits.memory_mb * MB and _own_memory(processes) > limits.memory_mb * MB:
            return limits.out_of_memory
        if self.spent:
            return "time", (
                f"The notebook reached its time limit of {limits.notebook_seconds:g} seconds "
                "here, so the cells after this one were not run."
            )
        if self.cell_seconds > limits.cell_seconds:
            return "time", (
                f"It was stopped at the time limit of {limits.cell_seconds:g} seconds for a cell. "
                "Look for a loop that never ends."
            )
        return None


def _own_memory(processes: list[psutil.Process]) -> int:
    """Memory in use, counting once the pages that forked chains share. Slow, so a last resort."""
    sizes = []
    for process in processes:
        with suppress(psutil.Error):
            sizes.append(process.memory_full_info())
    shared = max((size.rss - size.uss for size in sizes), default=0)
    return int(max(shared + sum(s.uss for s in sizes), sum(getattr(s, "pss", 0) for s in sizes)))
