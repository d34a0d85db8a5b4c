"""A large class after it has been graded: a rerun that executes nothing, and the marking page.

Every student has their own written answers and 200 kB of stored figures. They share the code of 30
students, so that the first grading, which is not timed, is short.
"""

import argparse
import base64
import random
import shutil
import signal
import statistics
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from grading import students
from nbformat import v4
from playwright.sync_api import sync_playwright
from timing import BAYESLABS, medians, run, seconds, show

from classroom import LAB, save  # isort: skip
from systems import Canvas, Member  # isort: skip

WORDS = [
    "the",
    "rate",
    "interval",
    "day",
    "prior",
    "wider",
    "counts",
    r"$\lambda$",
    "**not**",
    "is",
]

# From the key press to the frame that shows the next answer.
MOVE = """async (mark) => {
  const holder = document.getElementById("script"), box = document.activeElement;
  const changes = {childList: true};
  const shown = new Promise((done) => new MutationObserver(done).observe(holder, changes));
  const start = performance.now();
  box.value = mark;
  box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
  await shown;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def download(folder: Path, size: int) -> None:
    chance, works = random.Random(0), list(students(LAB, 30).values())
    site, files = Canvas([Member(n, f"First{n}", f"Last{n}") for n in range(1, size + 1)]), {}
    for member in site.members:
        work = works[member.id % len(works)]
        for question in ("1.A", "1.B"):
            work.of(question)[1].source = " ".join(chance.choices(WORDS, k=80))
        figure = {"image/png": base64.b64encode(chance.randbytes(150_000)).decode()}
        work.find('check("1.7")').outputs = [v4.new_output("display_data", figure)]
        files |= site.hand_in(member, work.bytes())
    save(folder / "in.zip", files)
    site.export(folder / "export.csv")


def moves(out: Path, count: int) -> list[float]:
    command = [BAYESLABS, "mark", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page()
                page.goto(server.stdout.readline().split()[-1] + f"question/{LAB}/1.A")
                page.wait_for_selector("article")
                times = []
                for number in range(count):
                    # Some pauses are long enough for the files to be written in the background.
                    page.wait_for_timeout(2500 if number % 25 == 5 else 200)
                    times.append(page.evaluate(MOVE, str(number % 3)))
                return times
        finally:
            server.send_signal(signal.SIGINT)
            server.communicate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="students in the class")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        download(folder, args.size)
        commands = {
            "grade again": ["grade", "in.zip", "--out", "out", "--gradebook", "export.csv"],
            "adjust": ["adjust", "out", "excuse", "1"],
        }
        run(BAYESLABS, *commands["grade again"], cwd=folder)
        times = moves(folder / "out", min(200, args.size - 1))
        timed = {
            name: lambda c=command: seconds(lambda: run(BAYESLABS, *c, cwd=folder))
            for name, command in commands.items()
        }
        show(f"Seconds, with {args.size} students", medians(timed, args.rounds))
    ranks = statistics.quantiles(times, n=20)
    figures = {"median": ranks[9], "95th percentile": ranks[18], "longest": max(times)}
    show("Milliseconds to save a mark and show the next answer", figures)
