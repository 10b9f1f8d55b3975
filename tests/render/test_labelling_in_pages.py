"""Labels and rulings that are given in a page, by keyboard, in Chromium and Firefox."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browsers import texts
from helpers import DATA, labels_of

import reliability as rel

HEADING, PROGRESS, DOWNLOAD = ".card h3", ".card [role=status]", ".download"
IDS = ["007", "7", "1e5", "1-2", "-q8", "1234567890123456789", "判决", 'q"r,s']
TRUTH = dict(zip(IDS, ["no", "yes"] * 4, strict=True))
KEY = {"no": "1", "yes": "2"}


@pytest.fixture(autouse=True)
def folder(browser, tmp_path, monkeypatch):
    """Chromium has one store for all local files, so each test leaves it empty."""
    monkeypatch.chdir(tmp_path)
    yield
    assert browser.events == []
    browser.evaluate("localStorage.clear()")


def enter(browser, name):
    browser.open(Path(name).resolve())
    browser.click(HEADING)


def press(browser, *keys):
    for key in keys:
        browser.press(key)


def current_item(browser):
    return texts(browser, HEADING)[0].partition(": ")[2]


def download(browser, name):
    Path(name).write_bytes(browser.download(DOWNLOAD))
    return pl.read_csv(name, infer_schema=False)


def test_a_sample_is_labelled_reloaded_downloaded_and_studied(browser, cli):
    said = ["yes", *list(TRUTH.values())[1:]]
    pl.DataFrame(
        {"item": IDS, "question": [f"<b>Q{n}" for n in range(8)], "answer": "=A", "judge": said}
    ).write_csv("v.csv")
    drawing = ("--judges", "judge", "--assign", "ann", "--text", "question,answer")
    assert cli("sample", "v.csv", *drawing, "--to", "labels.html").status == 0

    enter(browser, "labels.html")
    first = current_item(browser)
    assert texts(browser, ".card .text") == [f"<b>Q{IDS.index(first)}", "=A"]
    press(browser, "/", "=", "1", "Enter")
    for _ in range(5):
        press(browser, KEY[TRUTH[current_item(browser)]])
    browser.reload()
    assert texts(browser, PROGRESS) == ["5 of 8 labelled."]
    browser.click(HEADING)
    for _ in range(3):
        press(browser, KEY[TRUTH[current_item(browser)]])
    assert texts(browser, HEADING) == ["You have finished."]
    press(browser, "1", "2")
    assert download(browser, "labels.csv")["comment"].to_list() == ["'=1", *[None] * 7]

    found = labels_of("v.csv", "labels.csv", judges="judge")
    assert {item: found[item, "ann"] for item in IDS} == TRUTH
    study = rel.study(["v.csv", "labels.csv"], humans="ann", judges="judge")
    assert study.design["returned"] == 8
    assert study.find("percent_agreement", "judge", "reference").estimate == pytest.approx(7 / 8)


def write_disputes(name="labels.csv", agreed=4):
    """The humans split on the items a, b, c and d."""
    rest = ["no", "yes"] * agreed
    pl.DataFrame(
        {
            "item": [*"abcd", *(f"i{n}" for n in range(len(rest)))],
            "set": ["x", "y"] * (2 + agreed),
            "ann": ["no"] * 4 + rest,
            "bo": ["yes"] * 4 + rest,
            "judge": ["no"] * 4 + rest,
        }
    ).write_csv(name)


def make_page(*files, **options):
    rel.study(list(files), humans="ann,bo", judges="judge", **options).save("study.html")


def rulings(*files):
    study = rel.study(list(files), humans="ann,bo", judges="judge", adjudicator="final_label")
    return dict(study.to_frame("rulings")["item", "after"].rows())


def test_a_second_round_carries_the_first_and_can_revise_it(browser):
    write_disputes()
    make_page("labels.csv")
    enter(browser, "study.html")
    press(browser, KEY["yes"], KEY["no"])
    download(browser, "round1.csv")
    assert rulings("labels.csv", "round1.csv") == {"a": "yes", "b": "no"}

    browser.evaluate("localStorage.clear()")  # as in someone else's browser
    make_page("labels.csv", "round1.csv", adjudicator="final_label")
    enter(browser, "study.html")
    assert (texts(browser, PROGRESS), current_item(browser)) == (["2 of 4 settled."], "c")
    press(browser, KEY["yes"], KEY["yes"])
    download(browser, "round2.csv")
    both = {"a": "yes", "b": "no", "c": "yes", "d": "yes"}
    assert rulings("labels.csv", "round2.csv") == both
    assert rulings("labels.csv", "round1.csv", "round2.csv") == both

    press(browser, "ArrowLeft")
    assert current_item(browser) == "b"
    press(browser, KEY["yes"])
    browser.reload()
    download(browser, "round1.csv")
    assert rulings("labels.csv", "round1.csv") == both | {"b": "yes"}


def test_choices_belong_to_a_study_whatever_its_groups(browser):
    write_disputes()
    write_disputes("other.csv", agreed=5)
    make_page("labels.csv")
    enter(browser, "study.html")
    press(browser, "1", "2")
    for files, options, settled in (
        (["labels.csv"], {"by": "set"}, 2),
        (["other.csv"], {}, 0),
        (["labels.csv"], {}, 2),
    ):
        make_page(*files, **options)
        browser.reload()
        assert texts(browser, PROGRESS) == [f"{settled} of 4 settled."]


def test_backspace_undoes_and_clearing_takes_two_presses(browser):
    write_disputes()
    make_page("labels.csv")
    enter(browser, "study.html")
    press(browser, "1", "1", "ArrowLeft", "2", "Backspace")
    assert current_item(browser) == "b"
    assert download(browser, "s.csv")["final_label"].to_list() == ["no", "no", None, None]
    for settled in (2, 0):
        browser.click(".download ~ button:nth-of-type(6)")
        assert texts(browser, PROGRESS) == [f"{settled} of 4 settled."]
    browser.reload()
    assert texts(browser, PROGRESS) == ["0 of 4 settled."]


@pytest.mark.parametrize("declared", [True, False])
def test_a_typed_score_is_checked_against_the_scale(browser, declared):
    scores = np.arange(50)[:, None] + np.array([0, 0.25])
    rel.compare(scores, level="interval", labels="0..50" if declared else None).save("c.html")
    enter(browser, "c.html")
    for typed, fault in (("2..5", "is not a number"), ("75", "is outside the scale")):
        browser.fill(".choices input", typed)
        press(browser, "Enter")
        assert fault in texts(browser, ".choices [role=alert]")[0] and current_item(browser) == "0"
    press(browser, "Enter")
    browser.fill(".choices input", "2,5")
    press(browser, "Enter")
    kept = download(browser, "s.csv")["final_label"].drop_nulls().to_list()
    assert kept == (["2.5"] if declared else ["75", "2.5"])


def test_tags_are_ticked_and_none_is_an_answer(browser):
    verdicts = pl.DataFrame({"item": [*"abcd"], "judge": ["x|y", "x", "y", "z"]})
    reading = {"judges": "judge", "separator": "|"}
    rel.sample(verdicts, assign="ann", to="p.html", **reading)
    enter(browser, "p.html")
    press(browser, "1", "2", "3", "2", "Enter", "Enter")
    first, second, *_ = download(browser, "p.csv")["item"]
    found = labels_of(verdicts, "p.csv", **reading)
    wanted = pl.DataFrame({"item": [first, second], "ann": ["x|z", "[]"]})
    assert found == labels_of(verdicts, wanted, **reading)


def test_choices_in_the_first_format_appear_when_the_page_is_made_again(browser):
    shutil.copytree(DATA / "pages", ".", dirs_exist_ok=True)
    enter(browser, "study.html")
    press(browser, "2", "ArrowRight", "1")
    before = pl.read_csv(browser.download(".card > .controls > button:nth-of-type(4)"))
    assert before["final_label"].to_list() == ["yes", None, "no", None]
    for options in ({}, {"by": "set"}):
        make_page("labels.csv", **options)
        browser.reload()
        assert download(browser, "s.csv")["final_label"].to_list() == ["yes", None, "no", None]


def test_a_typed_score_is_lost_neither_to_backspace_nor_to_a_button(browser):
    rel.compare(np.arange(50)[:, None] + np.array([0, 0.25]), level="interval").save("c.html")
    enter(browser, "c.html")
    browser.click(".choices input")
    press(browser, "7", "Enter", "9", "Backspace", "Backspace", "3")
    browser.click(".card > .controls > button:nth-of-type(2)")
    press(browser, "4")
    assert download(browser, "s.csv")["final_label"].to_list()[:4] == ["7", "3", "4", None]


def test_an_item_after_a_long_one_opens_at_its_top(browser):
    verdicts = pl.DataFrame({"item": [*"abcd"], "answer": "line\n" * 200, "judge": [0, 1] * 2})
    rel.sample(verdicts, judges="judge", text="answer", to="p.html")
    enter(browser, "p.html")
    browser.click(".choices button")
    assert browser.evaluate(f"document.querySelector('{HEADING}').getBoundingClientRect().top") > -1
