"""`bayeslabs mark`, in a real browser."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import filelock
import psutil
import pytest
import requests
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from term import notebook

PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
PICTURE += "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
SCRIPT = "<script>document.title = 'ran'</script>"


def with_outputs(cells):
    table = f"<table><tr><td onclick='x()'>0.25</td></tr></table>{SCRIPT}"
    cells[-1]["outputs"] = [{"data": {"image/png": PICTURE}}, {"data": {"text/html": table}}]


ANSWERS = {
    "Annika": r"The **rate**, $\lambda^2 / n$, costs $5 or $6.",
    "Bolaji": f"One day. {SCRIPT}",
    "Cyrille": "A long one: " + "x" * 300,
}
CLASS = {f"{name}.ipynb": notebook(10, text, edit=with_outputs) for name, text in ANSWERS.items()}


class Marking:
    def __init__(self, term, page):
        self.term, self.page = term, page
        command = [Path(sys.executable).with_name("bayeslabs"), "mark", term.out, "--no-browser"]
        self.server = psutil.Popen([*command, "--marker", "TA"], stdout=subprocess.PIPE, text=True)
        self.address = self.server.stdout.readline().split()[-1]

    def open(self, link):
        self.page.goto(self.address)
        self.page.get_by_role("link", name=link).click()

    def turn_to(self, text):
        self.open("1.A")
        for _ in ANSWERS:
            key = self.page.locator("article").get_attribute("data-key")
            if text in self.page.locator("article > .answer").inner_text():
                return
            self.page.keyboard.press("ArrowDown")
            expect(self.page.locator("article")).not_to_have_attribute("data-key", key)
        raise AssertionError(text)

    def stop(self, ending=signal.SIGINT):
        self.server.send_signal(ending)
        return self.server.communicate()[0]


@pytest.fixture
def marking(term, browser):
    term.grade(CLASS | {"Dagny.pdf": b"%PDF"})
    with browser.new_context() as context:
        errors = []
        context.on("weberror", lambda error: errors.append(error.error))
        started = Marking(term, context.new_page())
        yield started
    if started.server.poll() is None:
        started.stop(signal.SIGKILL)
    assert errors == []


def test_a_question_is_marked_from_the_keyboard_without_names(marking):
    page = marking.page
    marking.open("1.A")
    expect(page.get_by_text("Rubric.")).to_be_visible()
    expect(page.locator("[name=marks]")).to_be_focused()
    assert not any(name in page.content() for name in ANSWERS)
    # Typed at once, with no pause for the next answer to arrive.
    for key in ["2", "Tab", *"Say why", "Enter", *"1,5", "a", "Enter", "0", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_text("This question is all marked.")).to_be_visible()
    printed = marking.stop()
    marks, comments = marking.term.marks(), marking.term.marks("comment")
    assert sorted((mark, comments.get(key, "")) for key, mark in marks.items()) == [
        ("0", ""),
        ("1.5", "Say why"),
        ("2", "Say why"),
    ]
    assert all(f"{name}: 10 of 24 ->" in printed for (name, _), m in marks.items() if m != "0")
    assert ",TA,the marking page" in marking.term.text("history.csv")


def test_a_mark_is_saved_as_it_is_typed_and_an_impossible_one_is_not(marking):
    page = marking.page
    marking.turn_to("One day.")
    page.keyboard.type("3\n")
    expect(page.get_by_role("status")).to_contain_text("from 0 to 2")
    page.locator("[name=marks]").fill("1")
    expect(page.get_by_role("status")).to_have_text("Saved")
    marking.stop(signal.SIGKILL)
    page.locator("[name=marks]").fill("2")
    expect(page.get_by_role("status")).to_contain_text("Not saved")
    marking.term.update()
    assert marking.term.marks() == {("Bolaji", "1.A"): "1"}


def test_the_files_follow_while_the_page_is_open(marking):
    marking.turn_to("One day.")
    marking.page.keyboard.type("2")
    for _ in range(300):
        if marking.term.column()["Bolaji"] == "12":
            break
        marking.page.wait_for_timeout(100)
    assert marking.term.column()["Bolaji"] == "12"
    with filelock.FileLock(marking.term.out / ".lock"):  # until the last file has been written
        pass
    printed = marking.term.grade({"Bolaji.ipynb": notebook(10, "Changed.")})
    assert "Bolaji: 12 of 24 -> 10 of 24" in printed


def test_the_page_says_when_the_files_cannot_follow(marking):
    marking.term.fill({("Annika", "1.A"): "7"})
    marking.turn_to("One day.")
    for turn in range(20):
        marking.page.locator("[name=marks]").fill("1" if turn % 2 else "2")
        marking.page.wait_for_timeout(2600)
        if marking.page.locator("#trouble").inner_text():
            break
    expect(marking.page.locator("#trouble")).to_contain_text("the mark '7'")


def test_answers_and_notebooks_are_rendered_and_never_run(marking):
    page = marking.page
    marking.turn_to("costs $5 or $6")
    expect(page.locator("article .answer strong")).to_have_text("rate")
    expect(page.locator("article math msup")).to_have_text("λ2")
    marking.turn_to(SCRIPT)
    with page.context.expect_page() as opened:
        page.keyboard.press("n")
    whole = opened.value
    expect(whole.get_by_role("cell", name="0.25")).to_be_visible()
    assert whole.locator("img").evaluate("image => image.naturalWidth") == 1
    assert "onclick" not in whole.content() and "Bolaji" not in whole.content()
    assert "ran" not in (page.title(), whole.title())
    page.get_by_role("link", name="Show names").click()
    expect(page.locator("article h2")).to_have_text("Bolaji")


def test_a_changed_answer_comes_with_the_earlier_one_and_its_mark(marking):
    marking.term.fill({("Bolaji", "1.A"): "0.5"})
    marking.term.grade({"Bolaji.ipynb": notebook(10, "On second thoughts.")})
    marking.turn_to("On second thoughts.")
    earlier = marking.page.locator("article details")
    expect(earlier).to_contain_text(re.compile(r"had 0\.5 of 2\s+One day\."))
    expect(marking.page.locator("[name=marks]")).to_have_value("")


def test_another_markers_mark_is_never_replaced_unseen(marking):
    page, term = marking.page, marking.term
    theirs = term.root / "ta.csv"
    theirs.write_bytes(term.sheet.read_bytes())
    marking.turn_to("One day.")
    term.fill({("Bolaji", "1.A"): "2"})
    term.run("merge", term.out, term.fill({("Bolaji", "1.A"): "1"}, sheet=theirs))
    page.keyboard.type("0")
    expect(page.get_by_role("status")).to_contain_text("Yours was not saved")
    expect(page.locator("[name=marks]")).to_have_value("2")
    page.get_by_role("button", name="Use that").click()
    expect(page.locator(".dispute")).to_have_count(0)
    marking.stop(signal.SIGTERM)
    assert (term.marks(), term.column("note")["Bolaji"]) == ({("Bolaji", "1.A"): "1"}, "")


def test_a_flag_is_settled(marking):
    page = marking.page
    marking.open("need a person: 1")
    assert "Dagny" not in page.content()
    page.get_by_label("Points").fill("15")
    page.get_by_role("button", name="Override").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a reason")
    page.get_by_label("Reason").fill("Read the PDF")
    page.get_by_role("button", name="Override").click()
    expect(page.get_by_text("Nothing is left to settle.")).to_be_visible()
    marking.stop()
    assert marking.term.column()["Dagny"] == "15"


def test_every_page_fits_a_phone_and_passes_axe(marking):
    page = marking.page
    page.set_viewport_size({"width": 360, "height": 740})
    marking.turn_to("A long one")
    whole = page.locator("#notebook").evaluate("link => link.href")
    views = ["report.html", "written-answers.html", "feedback/Cyrille.html"]
    served = [page.url, whole, marking.address, f"{marking.address}flags"]
    for address in [*served, *((marking.term.out / name).as_uri() for name in views)]:
        page.goto(address, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, address
        found = Axe().run(page).response["violations"]
        assert [v["id"] for v in found if v["impact"] in ("serious", "critical")] == [], address


def test_it_answers_only_on_loopback_and_only_to_its_token(marking):
    (listening,) = [one for one in marking.server.net_connections() if one.status == "LISTEN"]
    assert listening.laddr.ip == "127.0.0.1"
    site = f"http://127.0.0.1:{listening.laddr.port}"
    with requests.Session() as session:
        session.trust_env = False
        assert session.get(marking.address).status_code == 200
        for path in ["/", "/flags", "/wrong/flags", "/static/page.js"]:
            assert session.get(site + path).status_code == 403
        assert session.get(marking.address, headers={"Host": "example.org"}).status_code >= 400
