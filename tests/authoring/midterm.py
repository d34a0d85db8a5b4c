"""A made-up class for examples/midterm: honest students, and copies of six kinds among them.

Sixteen answers to each exercise are shared among the class, so several honest students have the
very same code for any one exercise. Each has their own written answer.
"""

import ast
import json
import random
import re
import tomllib
from collections import Counter
from pathlib import Path

from bundled import ROOT
from homework import answered

from bayeslabs.checks.progress import assigned
from bayeslabs.course import Course
from bayeslabs.grading.assignment import Assignments
from bayeslabs.grading.collect import content, written
from bayeslabs.grading.copies import find
from bayeslabs.grading.record.entries import Attempt, Origin, Owner, now
from bayeslabs.notebooks import submitted
from bayeslabs.notebooks.solution import parse

EXAMPLE = ROOT / "examples" / "midterm"
SOLUTION = parse(EXAMPLE / "solutions" / "midterm.md")
ANSWERS = tomllib.loads(Path(__file__).with_name("midterm-answers.toml").read_text("utf-8"))
KEPT = {"workers", *(answer.name for task in SOLUTION.tasks for answer in task.answers)}


class Renamer(ast.NodeTransformer):
    def __init__(self, names):
        self.names = names - KEPT

    def visit_Name(self, node):
        return ast.Name(f"my_{node.id[::-1]}", node.ctx) if node.id in self.names else node


def disguised(code):
    """With other names, no comments, other spacing and quotes, and a line added."""
    tree = ast.parse(code)
    parameters = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    defined = {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    renamed = Renamer(assigned(tree) - parameters - defined).visit(tree)
    return ast.unparse(renamed) + "\nprint('done')"


def touched_up(text):
    """With an opening of its own, and every fifteenth word changed."""
    words = re.findall(r"\S+", text)
    return "In my view, " + " ".join("indeed" if at % 15 == 7 else w for at, w in enumerate(words))


def students(templates, seed):
    """Each student's notebook; the copies, by kind; and those who were copied from."""
    chance, names = random.Random(seed), sorted(templates)
    essays = chance.sample(ANSWERS["written"]["midterm.A"], len(names))
    code = {name: [chance.choice(own) for own in ANSWERS["code"].values()] for name in names}
    words = {
        name: [essay, chance.choice(ANSWERS["written"]["midterm.B"])]
        for name, essay in zip(names, essays, strict=True)
    }
    # Nobody could be shown to have copied a one-line answer.
    chance.shuffle(names)
    names.sort(key=lambda name: len(words[name][0].split()) < 25)
    whole, both, only_code, only_words, model_code, model_words, *sources = names[:10]
    code[whole], words[whole] = code[sources[0]], words[sources[0]]
    code[both] = list(map(disguised, code[sources[1]]))
    words[both][0] = touched_up(words[sources[1]][0])
    code[only_code] = list(map(disguised, code[sources[2]]))
    words[only_words][0] = touched_up(words[sources[3]][0])
    code[model_code] = [disguised(cell.source) for cell in SOLUTION.work if cell.faded]
    words[model_words][0] = touched_up(SOLUTION.questions[0].answer)
    templates = templates | {whole: templates[sources[0]]}
    kinds = ["a classmate's notebook", "code and words", "code", "words", "the solution's code"]
    copies = dict(zip([*kinds, "the model answer"], names, strict=False))
    return {n: answered(templates[n], code[n], words[n]) for n in names}, copies, sources


def attempt(lab, name, notebook):
    cells = submitted.read("a.ipynb", json.dumps(notebook).encode())
    made = Attempt(name, Origin(Owner(name)), lab.name, name, 1, now())
    made.code, made.written = (
        content.own_code(lab.runnable(cells), lab),
        written.answers(cells, lab),
    )
    return made


def flags(size, seeds):
    """How the flags for copies fare in a class of this size for each seed."""
    lab = Assignments(Course(EXAMPLE))["midterm"]
    counts, template = Counter(), lab.course.template(lab.name)
    for seed in seeds:
        notebooks, planted, sources = students({f"s{n}": template for n in range(size)}, seed)
        found = find(lab, [attempt(lab, *pair) for pair in notebooks.items()])
        flagged = {copy.attempt for copy in found}
        counts.update(
            {f"missed: {kind}": int(name not in flagged) for kind, name in planted.items()}
        )
        honest = len(flagged - {*planted.values(), *sources})
        counts.update({"honest students flagged": honest, "classes with over one": int(honest > 1)})
    return counts
