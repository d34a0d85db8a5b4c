"""The marking page's addresses. All are below a secret token, which no other site can know."""

import re
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from bayeslabs.errors import Unreadable, UserError
from bayeslabs.grading.marking.pile import SOURCE, Overtaken, Pile, Question
from bayeslabs.grading.marks import flags
from bayeslabs.grading.marks.adjust import Adjuster
from bayeslabs.grading.marks.grades import Grade
from bayeslabs.grading.marks.written import COMMENT, MARKS
from bayeslabs.grading.record.entries import digest
from bayeslabs.grading.report import markup, pages
from bayeslabs.notebooks import submitted

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; form-action 'self'; "
        "style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
COMMENT_CHARACTERS = 5_000
BANK_KEYS = "abcdefghijklm"
BANK_SIZE = 40


def tag(grade: Grade) -> str:
    """Stands for a student in a page that shows no names."""
    return digest(grade.lab.name, grade.person.key)[:10]


def create(pile: Pile, token: str, changed: Callable[[bool], None]) -> Flask:
    """`changed(urgent)` is called when the folder's files need writing again."""
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=2**17)
    root = f"/{token}/"

    def page(template: str, **values: Any) -> bytes:
        names = request.args.get("names") == "1"
        query = "?names=1" if names else ""
        return pages.render(
            template, trouble=pile.trouble, root=root, names=names, query=query, tag=tag, **values
        )

    def question_of(lab: str, id: str) -> Question:
        return pile.questions.get((lab, id)) or abort(404)

    @app.before_request
    def admit() -> None:
        if not secrets.compare_digest(request.path.encode()[: len(root)], root.encode()):
            abort(403, "Open the whole address that `bayeslabs mark` printed.")
        pile.catch_up()

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(UserError)
    def refuse(error: UserError) -> ResponseReturnValue:
        said = str(error)
        return {"error": said[:1].upper() + said[1:]}, 409 if isinstance(error, Overtaken) else 400

    @app.get(root)
    def overview() -> ResponseReturnValue:
        pile.deal()
        flagged = sum(bool(flags.raised(grade)) for own in pile.labs.values() for grade in own)
        folder = pile.record.folder.resolve().name
        return page(
            "overview.html", questions=pile.questions.values(), flagged=flagged, folder=folder
        )

    @app.get(f"{root}question/<lab>/<id>")
    def question(lab: str, id: str) -> ResponseReturnValue:
        return page("question.html", question=question_of(lab, id))

    @app.get(f"{root}question/<lab>/<id>/<which>")
    def answer(lab: str, id: str, which: str) -> ResponseReturnValue:
        """The answer that is `here`, `next`, `previous` or next `waiting`, from the one `at`."""
        found = question_of(lab, id)
        ids = [script.marked.answer.id for script in found.scripts]
        at = ids.index(request.args["at"]) if request.args.get("at") in ids else -1
        waiting = found.waiting
        onward = [place for place in waiting if place > at] or waiting or [max(at, 0)]
        steps = {"next": at + 1, "previous": at - 1, "here": at if at >= 0 else onward[0]}
        place = steps.get(which, onward[0]) % len(ids)
        bank = list(
            zip([*BANK_KEYS, *[""] * BANK_SIZE], found.comments()[:BANK_SIZE], strict=False)
        )
        script = found.scripts[place]
        return page(
            "answer.html", question=found, script=script, place=place, waiting=waiting, bank=bank
        )

    @app.post(f"{root}enter")
    def enter() -> ResponseReturnValue:
        match request.get_json():
            case {"key": str(key), "field": str(name), "value": str(value)} if name in (
                MARKS,
                COMMENT,
            ):
                cell = value.encode(errors="replace").decode().strip()
            case _:
                abort(400)
        if len(cell) > COMMENT_CHARACTERS:
            raise UserError(f"a comment can have {COMMENT_CHARACTERS:,} characters at most.")
        one = pile.enter(key, name, cell).marked
        changed(False)
        return {
            "key": one.key,
            "trouble": pile.trouble,
            "waiting": len(question_of(one.answer.lab, one.question.id).waiting),
        }

    @app.post(f"{root}leave")
    def leave() -> ResponseReturnValue:
        changed(True)
        return "", 204

    @app.get(f"{root}flags")
    def flagged() -> ResponseReturnValue:
        pile.deal()  # for totals that have the latest marks in them
        every = [grade for own in pile.labs.values() for grade in own]
        raised = [(grade, own) for grade in sorted(every, key=tag) if (own := flags.raised(grade))]
        return page("flags.html", flagged=raised)

    @app.post(f"{root}flags/<who>")
    def settle(who: str) -> ResponseReturnValue:
        form = request.form
        with pile.record.transaction():
            pile.deal()
            found = [grade for own in pile.labs.values() for grade in own if tag(grade) == who]
            if not found or form["seen"] != "".join(flag.id for flag in flags.raised(found[0])):
                raise Overtaken("This submission has changed since the page showed it. Reload.")
            adjuster = Adjuster(
                pile.record, found[0].lab.name, form["reason"].strip(), source=SOURCE
            )
            if form.get("points", "").strip() and form["action"] != "override":
                raise UserError("you have typed points. Choose Override, or empty that box.")
            if form["action"] == "override":
                adjuster.override(found, form["points"], form.get("item") or None)
            elif form["action"] == "excuse":
                adjuster.excuse(found)
            elif form["action"] == "count":
                adjuster.count(found, form["attempt"])
            else:
                adjuster.settle(found)
        pile.deal()
        changed(False)
        return redirect(f"{root}flags", 303)

    @app.get(f"{root}notebook/<id>")
    def whole_notebook(id: str) -> ResponseReturnValue:
        attempt = pile.record.attempts.get(id) or abort(404)
        cells, why = (
            [],
            attempt.note or "The record has no copy. Grade the download again to add it.",
        )
        if content := pile.record.notebook(attempt.notebook):
            try:
                cells = submitted.read(Path(attempt.file).name, content)
            except Unreadable as error:
                why = str(error)
        outcome = pile.record.outcomes.get(attempt.outcome)
        return page(
            "notebook.html",
            attempt=attempt,
            cells=cells,
            why=why,
            outcome=outcome,
            output=_output,
            prose=_prose,
        )

    return app


def _prose(source: str) -> str:
    """Without the template's hints, which are HTML."""
    return re.sub(r"<details>\n<summary><b>Show hint.*</details>", "", source, flags=re.DOTALL)


def _output(stored: dict[str, str]) -> dict[str, str]:
    """The best form of a stored output that can be shown safely."""
    for kind in ("image/png", "image/jpeg"):
        if re.fullmatch(r"[\w+/=\s]+", stored.get(kind, "")):
            return {"image": f"data:{kind};base64,{''.join(stored[kind].split())}"}
    if "<table" in stored.get("text/html", ""):
        return {"table": markup.table(stored["text/html"])}
    text = stored.get("text/plain", "")
    return {"text": text[:10_000] + "\n[Cut here.]" * (len(text) > 10_000)}
