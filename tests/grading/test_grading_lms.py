"""The round trip through each learning system."""

import json
import os
import time
import zipfile
from datetime import timedelta

import nbformat
import pytest
import systems
from classroom import rows
from systems import DUE, Blackboard, Brightspace, Canvas, Member, Moodle, write
from term import notebook

ANA, BO, OTHER_BO, CY, DI, EVE, FLO, GUS = MEMBERS = [
    Member(7, "Ana", "Núñez"),
    Member(12, "Bo", "Lee"),
    Member(13, "Bo", "Lee"),
    Member(14, "Cy", "Park", "Team A"),
    Member(15, "Di", "Rao", "Team A"),
    Member(16, "Eve", "Stone"),
    Member(17, "Flo", "Tran"),
    Member(18, "Gus", "Ure"),
]
LATE = DUE + timedelta(hours=2)


def book(term, site):
    return ["--gradebook", site.export(term.root / "export.csv")]


def upload(term, site):
    site.take(term.out / "gradebook.csv")
    return site.grades


@pytest.mark.parametrize("system", systems.EVERY)
def test_one_class_gets_the_same_marks_through_every_system(term, system):
    site = system(MEMBERS, possible=12)
    files = {}
    for member, earns, when in [(ANA, 20, LATE), (BO, 16, DUE), (OTHER_BO, 8, DUE), (DI, 18, DUE)]:
        files |= site.hand_in(member, notebook(earns, f"Worth {earns}."), when)
    files |= site.hand_in(EVE, notebook(10), LATE) | site.hand_in(FLO, notebook(4))
    term.grade(files, *book(term, site), *site.groups(term.root / "groups.csv"))
    if system is Brightspace:  # its file names cannot tell namesakes apart
        assert "theirs: Bo Lee (912); Bo Lee (913)." in term.text("report.html")
        term.adjust("assign", "912", BO.login)
        term.adjust("assign", "913", OTHER_BO.login)
    term.adjust("due", str(DUE), "--penalty", "25", "--at-most", "25")
    term.adjust("extend", "Eve Stone", "2027-02-03")
    printed = term.adjust("excuse", "Flo Tran")
    given = {"Worth 16.": "2", "Worth 18.": "1"}
    term.fill(
        {
            (r["student"], "1.A"): given[r["answer"]]
            for r in rows(term.sheet)
            if r["answer"] in given
        }
    )
    term.update()

    excused = {FLO.id: "EX"} if system is Canvas else {}
    assert upload(term, site) == {7: 7, 12: 9, 13: 4, 14: 9.5, 15: 9.5, 16: 5} | excused
    assert ("must enter in the LMS yourself" in printed) == (system is not Canvas)
    assert sum("Bo" in name for name in term.column()) == 2
    assert "Points off" in term.text("report.html")
    assert "=1+1" not in term.text("gradebook.csv")


@pytest.mark.parametrize("system", systems.EVERY)
def test_a_grade_entered_by_hand_is_kept_and_our_own_is_replaced(term, system):
    site = system([ANA, BO, EVE])
    files = {}
    for member in site.members:
        files |= site.hand_in(member, notebook(10))
    site.grades[BO.id] = 9.5
    assert "(9.50; ours is 10)" in term.grade(files, *book(term, site))
    assert upload(term, site) == {ANA.id: 10, BO.id: 9.5, EVE.id: 10}
    site.grades[EVE.id] = 23.0
    term.adjust("weight", "1.1", "14")
    term.adjust("override", "Ana Núñez", "36", "--reason", "appeal")
    term.update(*book(term, site))
    assert upload(term, site) == {ANA.id: 24, BO.id: 9.5, EVE.id: 23}
    term.adjust("overwrite", "Bo Lee")
    assert upload(term, site) == {ANA.id: 24, BO.id: 14.67, EVE.id: 23}


@pytest.mark.parametrize("system", systems.EVERY)
def test_a_resubmission_counts_and_an_old_download_does_not_displace_it(term, system):
    site = system([ANA, BO])
    first = site.hand_in(ANA, notebook(10)) | site.hand_in(BO, notebook(12))
    term.grade(first, *book(term, site))
    term.grade(site.hand_in(ANA, notebook(15), LATE), *book(term, site))
    assert "Attempt 2 still counts" in term.grade(first)
    assert upload(term, site) == {ANA.id: 15, BO.id: 12}
    assert sorted(term.column("late").values()) == ["", "yes"] or system in (
        Blackboard,
        Brightspace,
    )


@pytest.mark.parametrize("system", [Canvas, Blackboard, Brightspace])
def test_downloads_may_be_graded_out_of_order(term, system):
    site = system([ANA])
    first, second = site.hand_in(ANA, notebook(10)), site.hand_in(ANA, notebook(15), DUE)
    term.grade(second)
    term.grade(first)
    assert list(term.column().values()) == ["15"]


def test_an_excusal_in_canvas_is_kept_and_reaches_the_term_table(term):
    site = Canvas([ANA, BO])
    site.grades[ANA.id] = "EX"
    term.grade(site.hand_in(ANA, notebook()) | site.hand_in(BO, notebook()), *book(term, site))
    assert upload(term, site) == {ANA.id: "EX", BO.id: 20}
    assert [row["out_of"] for row in rows(term.out / "term.csv")] == ["24", "0"]


def test_a_canvas_group_without_its_list_is_flagged(term):
    site = Canvas(MEMBERS)
    term.grade(site.hand_in(DI, notebook()), *book(term, site))
    assert "--groups" in term.column("note")["Rao, Di"]
    term.update(*site.groups(term.root / "groups.csv"))
    assert term.column("note") == {"Park, Cy": "", "Rao, Di": ""}


def test_a_moodle_teams_number_is_never_a_participants(term):
    site = Moodle([ANA, Member(14, "Cy", "Park")])
    term.grade({"Team A_7_assignsubmission_file/a.ipynb": notebook()}, *book(term, site))
    assert upload(term, site) == {}
    term.adjust("assign", "Team A", "Cy Park")
    assert upload(term, site) == {14: 20}


def test_blind_marking_in_moodle_has_no_names(term):
    site = Moodle([ANA, BO, CY])
    site.blind = True
    files = site.hand_in(BO, notebook(5)) | site.hand_in(CY, notebook(9))
    assert "no submission: Participant 7." in term.grade(files, *book(term, site))
    assert term.column() == {"Participant 12": "5", "Participant 14": "9"}


def test_a_second_moodle_upload_is_taken_but_a_newer_grade_there_is_not_replaced(term):
    site, yesterday = Moodle([ANA, BO]), time.time() - 86_400
    files = site.hand_in(ANA, notebook(10)) | site.hand_in(BO, notebook(10))
    options = book(term, site)
    os.utime(options[1], (yesterday, yesterday))
    term.grade(files, *options)
    site.grades[BO.id], site.modified[BO.id] = 3, yesterday + 600
    site.take(term.out / "gradebook.csv", at=yesterday + 3600)
    assert "give a new one" in term.adjust("override", "Ana Núñez", "11", "--reason", "appeal")
    assert upload(term, site) == {ANA.id: 11, BO.id: 3}


@pytest.mark.parametrize("worksheet_first", [True, False])
def test_a_late_moodle_resubmission_is_penalised_or_flagged(term, worksheet_first):
    site = Moodle([ANA, BO])
    term.grade(site.hand_in(ANA, notebook(10)), *book(term, site))
    term.adjust("due", str(DUE), "--penalty", "25")
    files = site.hand_in(ANA, notebook(20), LATE)
    if worksheet_first:
        term.update(*book(term, site))
    term.grade(files)
    if not worksheet_first:
        assert "This resubmission has no time" in term.column("note")[ANA.name]
        term.update(*book(term, site))
    assert (term.column(), term.column("note")) == ({ANA.name: "14"}, {ANA.name: ""})


def test_a_translated_worksheet_is_read_by_its_shape(term):
    header = ["ID", "Vollständiger Name", "Stand", "Gruppe", "Bewertung", "Bestwertung", "Änderbar"]
    table = [[*header, "Zuletzt geändert (Abgabe)", "Zuletzt geändert (Bewertung)", "Kommentar"]]
    for one in [ANA, CY, DI]:
        row = [f"Teilnehmer/in{one.id}", one.name, "Abgegeben", one.team, "", "100,00", "Ja"]
        table.append([*row, "Dienstag, 2. Februar 2027, 18:05", "-", ""])
    path = write(term.root / "Bewertungen.csv", table, "cp1252", delimiter=";")
    term.grade({"Team A_7_assignsubmission_file/a.ipynb": notebook(15)}, "--gradebook", path)
    assert [row["Bewertung"] for row in rows(term.out / "gradebook.csv")] == ["62.5", "62.5"]
    assert "Zuletzt geändert (Bewertung)" in term.text("gradebook.csv")
    term.adjust("due", str(DUE), "--penalty", "10")
    assert term.column("days_late") == {"Cy Park": "2", "Di Rao": "2"}


def test_brightspace_tells_namesakes_apart_where_it_gives_usernames(term):
    site = Brightspace(MEMBERS)
    site.usernames = True
    files = site.hand_in(BO, notebook(5)) | site.hand_in(OTHER_BO, notebook(9))
    term.grade(files, *book(term, site))
    assert upload(term, site) == {BO.id: 5, OTHER_BO.id: 9}


@pytest.mark.parametrize("system", systems.EVERY)
def test_files_without_an_id_match_by_name_or_login_if_that_is_certain(term, system):
    site = system(MEMBERS)
    files = {"ana_nunez.ipynb": notebook(1), "Bo Lee.ipynb": notebook(3), "s_13.ipynb": notebook(4)}
    assert "theirs: Bo Lee." in term.grade(files, *book(term, site))
    term.grade({"late.ipynb": notebook(6)}, "--student", "Gus Ure")
    assert upload(term, site) == {ANA.id: 1, OTHER_BO.id: 4, GUS.id: 6}


def canvas(term, titles, possible="24"):
    table = [
        ["Student", "ID", "Section", *titles],
        ["Points Possible", "", "", *[possible] * len(titles)],
    ]
    table = [*table[: 1 + bool(possible)], ["Núñez, Ana", 7, "A"]]
    return ["--gradebook", write(term.root / "export.csv", table)]


ONE = {"nunezana_7_1_a.ipynb": notebook(12)}


@pytest.mark.parametrize(
    "titles",
    [
        ["Lab 1 attendance (5)", "Homework 1 (6)"],
        ["Lab 2 (5)"],
        ["Lab 10 (5)"],
        ["Lab 1 (5)", "Lab 01 (6)"],
    ],
)
def test_the_column_is_never_guessed(term, titles):
    assert f"--column one of: {titles[0]!r}" in term.grade(ONE, *canvas(term, titles), fails=True)
    term.grade(ONE, *canvas(term, titles), "--column", titles[-1])
    term.grade(ONE, *canvas(term, titles))
    assert rows(term.out / "gradebook.csv")[0][titles[-1]] == "12"


@pytest.mark.parametrize("title", ["Lab 1", "lab01", "01-grid-bayes", "Lab 1: Bayes by hand"])
def test_a_column_that_names_only_the_lab_is_taken(term, title):
    term.grade(ONE, *canvas(term, ["Lab 1 quiz (4)", f"{title} (5)"]))
    assert rows(term.out / "gradebook.csv")[0][f"{title} (5)"] == "12"


def test_a_column_is_added_to_a_canvas_export_with_no_assignment(term):
    term.grade(ONE, *canvas(term, []))
    assert [row["01-grid-bayes"] for row in rows(term.out / "gradebook.csv")] == ["24", "12"]


def test_the_points_are_never_guessed(term):
    options = canvas(term, ["Lab 1 (5)"], possible="")
    assert "--out-of" in term.grade(ONE, *options, fails=True)
    term.grade(ONE, *options, "--out-of", "10")
    assert rows(term.out / "gradebook.csv")[0]["Lab 1 (5)"] == "5"


def test_one_students_mark_does_not_rescale_the_others(term):
    site = Canvas([ANA, BO], possible=20)
    term.grade(site.hand_in(ANA, notebook(12)) | site.hand_in(BO, notebook(18)), *book(term, site))
    assert upload(term, site) == {ANA.id: 10, BO.id: 15}
    term.fill({("leebo", "1.A"): "1.2"})
    term.update()
    assert upload(term, site) == {ANA.id: 10, BO.id: 16}
    term.adjust("drop", "written")
    assert upload(term, site) == {ANA.id: 12, BO.id: 18}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (",12,", ",1.1E+07,", "row 5: '1.1E+07' is not a Canvas ID"),
        (",13,", ",12,", "row 6: the id 12"),
        ('"Núñez, Ana"', "Núñez, Ana", "row 4: it has more cells"),
        ("Student,ID", "ID,Student", "is not a gradebook"),
    ],
)
def test_a_damaged_gradebook_names_the_problem(term, old, new, cause):
    options = book(term, Canvas(MEMBERS))
    options[1].write_text(options[1].read_text("utf-8").replace(old, new), "utf-8")
    assert cause in term.grade(ONE, *options, fails=True)


def test_an_export_of_one_section_loses_nobody(term):
    site = Canvas([ANA, BO])
    term.grade(site.hand_in(ANA, notebook(5)) | site.hand_in(BO, notebook(6)), *book(term, site))
    term.adjust("override", "Bo Lee", "7", "--reason", "appeal")
    term.update(*book(term, Canvas([ANA])))
    assert (upload(term, site), term.column()["Lee, Bo"]) == ({ANA.id: 5}, "7")


@pytest.mark.parametrize(
    ("system", "names"),
    [
        (Canvas, ["núñezana_7_7001_lab.ipynb", "teama_15_7002_lab.ipynb"]),
        (Moodle, [f"{n}_7_assignsubmission_file/feedback.html" for n in ["Ana Núñez", "Team A"]]),
        (
            Brightspace,
            [
                f"{name} - Feb 1, 2027 112 PM/feedback.html"
                for name in ["97-442356 - Ana Núñez", "915-442356 - Team A - Di Rao"]
            ],
        ),
    ],
)
def test_feedback_is_named_as_the_system_wants_and_keeps_a_members_total_private(
    term, system, names
):
    site = system(MEMBERS)
    files = site.hand_in(ANA, notebook()) | site.hand_in(DI, notebook())
    term.grade(files, *book(term, site), *site.groups(term.root / "groups.csv"))
    for who in ["Cy Park", "Di Rao", "Ana Núñez"]:
        term.adjust("override", who, "3.21", "--reason", "a private matter")
    with zipfile.ZipFile(term.out / "feedback.zip") as archive:
        assert set(archive.namelist()) == set(names)
        own, shared = (archive.read(name).decode() for name in names)
    if system is Canvas:
        nbformat.validate(json.loads(own))
        own = json.loads(own)["cells"][0]["outputs"][0]["data"]["text/html"]
    assert "3.21" in own and "Núñez" in own and "private" not in own
    assert "Team A" in shared and "3.21" not in shared
