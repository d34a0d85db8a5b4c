"""What reaches paper: the text of a printed page, and of the whole book."""

import re
import subprocess
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
import yaml
from bs4 import BeautifulSoup
from bundled import ROOT
from playwright.sync_api import expect
from pypdf import PdfReader

from bayeslabs.book.contents import pages
from bayeslabs.book.pdf import whole_book
from bayeslabs.book.printer import printer
from bayeslabs.cli import main


@pytest.fixture(scope="module")
def sheets(tool):
    """The text on each sheet of a PDF, in the order in which it was drawn."""
    command = [tool("pdftotext"), "-raw", "-", "-"]

    def read(pdf):
        done = subprocess.run(command, input=pdf, capture_output=True, check=True)
        return done.stdout.decode().split("\f")[:-1]

    return read


def letters(text):
    return "".join(re.findall(r"[^\W_]", unicodedata.normalize("NFKC", text)))


def article(site, page):
    return BeautifulSoup((site / f"{page}.html").read_bytes(), "html.parser").article


def missing(article, text):
    """The cells of tables, and the lines of tabs, outputs and answers, that the text lacks."""
    for formula in article.select(".math"):
        formula.replace_with("\n")
    parts = article.select(
        "td, th, tr:not(:has(p)), .sd-tab-content pre, .cell_output pre, details p"
    )
    wanted = [
        line
        for part in parts
        for line in ([part.get_text()] if part.name == "tr" else part.get_text().splitlines())
    ]
    printed = letters(text)
    return [line for line in wanted if letters(line) not in printed]


def test_a_lesson_prints_whole_and_in_dark_ink_from_dark_mode(tab, site, sheets):
    tab.goto("chapters/05-glms.html")
    tab.evaluate("Object.assign(document.documentElement.dataset, {mode: 'dark', theme: 'dark'})")
    pdf = tab.pdf(format="A4")
    text = "".join(sheets(pdf))
    assert "programs/linear.stan" in text
    assert missing(article(site, "chapters/05-glms"), text) == []
    assert "Download notebook" not in text

    inks = []

    def note(operator, operands, *_):
        if operator in (b"rg", b"Tj", b"TJ"):
            inks.append(sum(operands) / 3 if operator == b"rg" else None)

    PdfReader(BytesIO(pdf)).pages[0].extract_text(visitor_operand_before=note)
    used = [ink for ink, then in zip(inks, inks[1:], strict=False) if ink and then is None]
    assert max(used) < 0.6

    expect(tab.locator("html")).to_have_attribute("data-theme", "dark")
    assert tab.locator(".quiz details[open]").count() == 0


def test_a_table_and_a_formula_too_wide_for_paper_shrink_to_fit(tab, sheets):
    tab.goto("chapters/01-grid-bayes.html")
    tab.evaluate("""() => {
      const names = Array.from({ length: 18 }, (_, i) => `column${i}`);
      const row = document.querySelector("table.dataframe").insertRow();
      for (const name of names) row.insertCell().append(name);
      const terms = names.map((name) => `\\\\text{my${name}}`).join("+");
      katex.render(terms, document.querySelector("div.math"), { displayMode: true });
    }""")
    text = letters("".join(sheets(tab.pdf(format="A4", page_ranges="1-6"))))
    assert "column16column17" in text
    assert "mycolumn16mycolumn17" in text


@pytest.mark.slow
def test_the_command_binds_what_the_site_shows_and_links_to_it(book, sheets, tool):
    tool("chromium")
    book.write("index.md", "# Welcome\n\nSee [the end](chapters/a.md#the-end).\n")
    book.page("chapters/a.md", "# Alpha\n\n" + "Prose.\n\n" * 80 + "## The end\n\n$x^2$\n")
    book.page("solutions/a.md", "# Xyzzy\n")
    done = book.run("bayeslabs", "build", "--pdf", "--no-solutions")
    assert done.returncode == 0, done.stdout
    pdf = (book.root / "_build" / "bayes-labs.pdf").read_bytes()
    assert (book.root / "_build" / "html" / "bayes-labs.pdf").read_bytes() == pdf
    assert 'href="../bayes-labs.pdf"' in book.html("chapters/a")
    text = sheets(pdf)
    assert "Xyzzy" not in "".join(text)
    reader = PdfReader(BytesIO(pdf))
    [link] = reader.pages[2].annotations
    target = reader.get_page_number(link["/Dest"][0].get_object())
    assert target > 3
    assert "The end" in text[target]
    assert [(item.title, reader.get_destination_page_number(item)) for item in reader.outline] == [
        ("Contents", 1),
        ("Welcome", 2),
        ("Alpha", 3),
    ]

    assert book.run("bayeslabs", "build").returncode == 0
    assert "bayes-labs.pdf" not in book.html("chapters/a")


def test_without_a_browser_the_command_says_so_before_it_builds(book, monkeypatch, capsys):
    book.page("chapters/a.md", "# Alpha\n")
    monkeypatch.chdir(book.root)
    monkeypatch.setattr("bayeslabs.book.printer.PROGRAMS", ())
    monkeypatch.setattr("bayeslabs.book.printer.CHANNELS", ())
    with ThreadPoolExecutor() as pool:  # This thread's Playwright is in use.
        assert pool.submit(main, ["build", "--pdf"]).result() == 1
    assert "needs Chromium, Chrome or Edge" in capsys.readouterr().err
    assert not (book.root / "_build").exists()


@pytest.mark.slow
@pytest.mark.xdist_group("site")
def test_the_whole_book_has_every_page_where_its_contents_say(site, sheets, tool, tmp_path):
    tool("chromium")

    def bind():
        with printer() as browser:
            return whole_book(site, yaml.safe_load((ROOT / "_config.yml").read_bytes()), browser)

    with ThreadPoolExecutor() as pool:
        pdf = pool.submit(bind).result()
    (tmp_path / "book.pdf").write_bytes(pdf)  # to look at, after a failure
    text, reader = sheets(pdf), PdfReader(BytesIO(pdf))
    assert b"file:" not in pdf

    front = next(n for n, sheet in enumerate(text) if "How a lab works" in sheet)
    starts = [int(n) for n in re.findall(r" (\d+)$", "".join(text[1:front]), re.MULTILINE)]
    listed = pages(ROOT, ROOT / "_toc.yml")
    ends = [*starts[1:], len(text) + 1]
    for path, start, end in zip(listed, starts, ends, strict=True):
        page = article(site, path.relative_to(ROOT).with_suffix(""))
        body = []
        for number in range(start, end):
            shown, _title, rest = text[number - 1].split("\n", 2)  # The foot is drawn first.
            assert shown == str(number), path
            assert rest.strip() or reader.pages[number - 1].images, f"sheet {number} is empty"
            body.append(rest)
        assert letters(body[0]).startswith(letters(page.h1.get_text())), path
        sources = [formula.get_text().strip() for formula in page.select(".math")]
        assert [latex for latex in sources if latex in "".join(body)] == [], path
        assert missing(page, "".join(body)) == [], path
        pictures = sum(len(sheet.images) for sheet in reader.pages[start - 1 : end - 1])
        assert pictures >= len(page.select("img")), path
