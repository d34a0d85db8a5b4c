"""The example mid-term: the time to release its versions, and a class of them graded for real."""

import argparse
import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from timing import BAYESLABS, ROOT, run, seconds, show

sys.path += [str(ROOT / "tests" / folder) for folder in ("", "authoring", "grading")]
import midterm  # noqa: E402
from classroom import save  # noqa: E402

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--versions", type=int, default=150)
    parser.add_argument("--size", type=int, default=100, help="students who hand in; at most 100")
    parser.add_argument("--seed", type=int, default=2027)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        course = shutil.copytree(midterm.EXAMPLE, folder / "course")
        shutil.rmtree(course / "versions", ignore_errors=True)
        logins = [f"student{number:03}" for number in range(args.versions)]
        (course / "roster.csv").write_text("\n".join(["login", *logins]))
        release = ["release", "midterm", "--roster", "roster.csv", "--out", folder / "out"]
        took = {"release": seconds(lambda: run(BAYESLABS, *release, cwd=course))}

        templates = {n: folder / "out" / n / "exercises" / "midterm.ipynb" for n in logins}
        chosen = dict(list(templates.items())[: args.size])
        notebooks, copies, sources = midterm.students(chosen, args.seed)
        save(folder / "in", {f"{n}.ipynb": json.dumps(b).encode() for n, b in notebooks.items()})
        grade = ["grade", folder / "in", "--out", "marks"]
        took["grade"] = seconds(lambda: run(BAYESLABS, *grade, cwd=course))
        table = pd.read_csv(course / "marks" / "grades.csv", index_col="student").fillna(
            {"note": ""}
        )

    show(f"Seconds, for {args.versions} versions and {args.size} notebooks", took)
    table["flagged"] = table["note"].str.contains("nearly the same")
    planted = table.loc[list(copies.values()), ["score", "flagged"]].set_axis(list(copies))
    show("Planted copies", planted)
    honest = table.drop([*copies.values(), *sources])
    counts = {"students": len(honest), "flagged": honest["flagged"].sum()}
    show("Honest work", counts | {"short of full marks": (honest.score < honest.max_score).sum()})
    show(
        "Those", honest[honest.flagged | (honest.score < honest.max_score)].filter(regex="^ex|note")
    )
