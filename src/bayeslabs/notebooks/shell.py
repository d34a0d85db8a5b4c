"""IPython without a kernel: its syntax and magics, but nothing that installs, waits or draws."""

from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

IGNORED_MAGICS = {"conda", "debug", "mamba", "matplotlib", "micromamba", "pdb", "pip", "uv"}


class Shell(InteractiveShell):
    def __init__(self) -> None:
        super().__init__(config=Config({"HistoryManager": {"enabled": False}}))

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in IGNORED_MAGICS:
            return None
        return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def system(self, command: str) -> None:
        """Run a `!command`, unless it is there to install something."""
        if "install" not in command.split():
            self.system_raw(command)
