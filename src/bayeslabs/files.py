"""Write a file whole or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from bayeslabs.errors import UserError


def write(path: Path, content: bytes) -> bool:
    """Return whether it changed. A file that holds this already is left alone."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        if path.is_file() and path.read_bytes() == content:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise UserError(
            f"cannot write to {path}: {error.strerror}. If it is open in another program, close "
            "it. The same command then carries on from here."
        ) from None
    return True
