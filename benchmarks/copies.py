"""How often the flags for copies are right, in made-up classes of the example mid-term."""

import argparse
import sys

import pandas as pd
from timing import ROOT, show

sys.path += [str(ROOT / "tests" / folder) for folder in ("", "authoring")]
import midterm  # noqa: E402

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1000, help="of the first class")
    args = parser.parse_args()
    seeds = range(args.seed, args.seed + args.classes)
    table = pd.DataFrame({size: midterm.flags(size, seeds) for size in (12, 30, 100)})
    show(f"In {args.classes} classes of each size", table)
