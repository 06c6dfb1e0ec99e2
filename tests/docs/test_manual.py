import re
from pathlib import Path

import pytest

import mea
from mea.cli.config import read_config
from mea.parser.weights import BASE
from tests.conftest import ROOT, downloaded
from tests.docs import reference
from tests.docs.transcripts import CHECKS, TUTORIAL, as_run

PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]
STALE = "Run `python -m tests.docs.transcripts`, and read the page again."


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return set(map(reference.slug, headings))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / Path(file or page.name)
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_reference_has_every_public_name_and_argument():
    listed = {thing.__name__ for things in reference.SECTIONS.values() for thing in things}
    assert not set(mea.__all__) - listed
    assert reference.page() == reference.PAGE.read_text("utf-8"), (
        "Run `python -m tests.docs.reference`."
    )


def half_described(row, top=3):
    """List rows.

    Args:
        row: The first one.
    """


def test_an_undocumented_argument_is_refused():
    with pytest.raises(reference.Undocumented, match="top"):
        list(reference.entry(half_described))


def test_the_worked_example_prints_what_the_page_shows(tmp_path):
    page = as_run(CHECKS, tmp_path)
    assert page == CHECKS.read_text("utf-8"), STALE
    figures = dict(re.findall(r"(?m)^(\w+): (0\.\d+)$", page))
    assert len(figures) == 6 and all(figure in prose(CHECKS) for figure in figures.values())
    assert f"the risk is {figures['after']}" in page


@pytest.mark.slow
def test_the_tutorial_prints_what_the_page_shows(tmp_path):
    downloaded(BASE)
    page = as_run(TUTORIAL, tmp_path)
    assert page == TUTORIAL.read_text("utf-8"), STALE
    assert "proxy" in (tmp_path / "audit.html").read_text("utf-8")

    # Its settings file, over the files that it saved, gives the same letter.
    (settings,) = re.findall(r"(?s)```toml\n(.*?)```", page)
    (file := tmp_path / "mea.toml").write_text(settings, "utf-8")
    letter = mea.Agent(**read_config(file)).explain("letter", rows=[12]).findings[0].letter
    assert " ".join(letter.split()) in " ".join(page.split())
