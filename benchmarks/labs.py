"""Each lesson alone, hidden cells included: its seconds and its kernel's peak memory."""

import resource
import sys
import tempfile
from pathlib import Path

import pandas as pd
from timing import ROOT, run, seconds, show

from bayeslabs.book.cache import Cache
from bayeslabs.book.execute import execute
from bayeslabs.notebooks.myst import read

if __name__ == "__main__":
    if len(sys.argv) > 1:
        with tempfile.TemporaryDirectory() as empty:
            taken = seconds(lambda: execute([read(Path(sys.argv[1]))], Cache(ROOT, Path(empty))))
        print(taken, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)  # on Linux
    else:
        figures = {
            page.stem: list(map(float, run(sys.executable, __file__, page).split()[-2:]))
            for page in sorted(ROOT.glob("chapters/[0-9]*.md"))
        }
        show("With the compile cache as it is", pd.DataFrame(figures, ["seconds", "MB"]).T)
