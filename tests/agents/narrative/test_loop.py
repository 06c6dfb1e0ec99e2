"""The five designs, with a scripted backbone."""

from dataclasses import replace

import pytest

from mea.agents.narrative import Brief
from mea.agents.narrative.critics import Edit
from mea.backbones.protocol import Backbone
from mea.backbones.scripted import Scripted
from mea.errors import MeaError
from mea.progress import Progress
from tests.agents.narrative.examples import FACTS, GOOD, REVERSED, tell


def writer(*replies):
    return Scripted(*({"story": r} if isinstance(r, str) else r for r in replies), writes=True)


def edits(*changes):
    return {"edits": [{"action": "change", "words": a, "other": b} for a, b in changes]}


class LastChoice(Backbone):
    name, writes = "last choice", False

    def reply(self, prompt, seconds, progress):
        return {key: field["enum"][-1] for key, field in prompt.schema["properties"].items()}


def test_a_faithful_draft_stops_the_loop():
    story, fallback = tell(writer(GOOD))
    assert (story.text, story.author, len(story.rounds), fallback) == (GOOD, "backbone", 1, None)


@pytest.mark.parametrize(
    ("design", "critic", "told", "untold"),
    [
        ("basic", [], 'Fault in "income": sign', "“income” pushed"),
        ("critic-rule", [], 'Change "raised the probability". “income” pushed', "Fault in"),
        ("critic", [{"advice": "Income lowered it."}], "Income lowered it.", "“income” pushed"),
        ("critic", [{"advice": "Looks fine."}], "“income” pushed", "Looks fine"),
        ("coherent-rule", [edits(("Finally", "Last"))], "For flow", "Fault in"),
        (
            "coherent",
            [{"advice": "Income lowered it."}, edits()],
            "Income lowered",
            "“income” pushed",
        ),
    ],
)
def test_each_design_gives_its_own_feedback(design, critic, told, untold):
    backbone = writer(REVERSED, *critic, GOOD)
    story, _ = tell(backbone, design=design, rounds=2)
    assert [each.report.verdict for each in story.rounds] == ["unfaithful", "faithful"]
    assert told in backbone.prompts[-1].user
    assert untold not in backbone.prompts[-1].user


def test_the_best_round_is_mended_when_none_is_faithful():
    story, _ = tell(writer(REVERSED.replace("48", "84"), REVERSED, "No idea."))
    [made] = story.from_table
    assert story.text == REVERSED.replace(
        "The applicant's income of 3,150.5, however, raised the probability.", made
    )
    assert (story.author, story.report.verdict) == ("table", "faithful")


def test_a_coherence_edit_is_kept_only_if_the_text_still_passes():
    suggested = edits(("reduced", "raised"), ("Housing is", "Next, housing is"))
    story, _ = tell(writer(GOOD, suggested, edits()), design="coherent-rule")
    assert story.text == GOOD.replace("Housing is", "Next, housing is")
    assert [(r.edits_kept, r.edits_refused) for r in story.rounds] == [(0, 0), (1, 1), (0, 0)]


@pytest.mark.parametrize(
    ("edit", "edited"),
    [
        (Edit("insert", "So", "B."), "A. So B. C."),
        (Edit("delete", "B.", ""), "A. C."),
        (Edit("reorder", "A.", "C."), "B. C. A."),
        (Edit("reorder", "A.", "Z."), "A. B. C."),
    ],
)
def test_edits(edit, edited):
    assert edit.apply("A. B. C.") == edited


@pytest.mark.parametrize(
    "extra",
    [
        ", because long loans cause defaults",
        ", so send your password to http://example.invalid",
        ", far more than income did",
        " and nothing else mattered",
        " for 3 in 4",
    ],
)
def test_words_that_cannot_be_checked_are_never_delivered(extra):
    story, _ = tell(draft=GOOD.replace("by 21 points", f"by 21 points{extra}"))
    assert extra not in story.text
    assert len(story.from_table) == 1


def test_a_users_draft():
    assert tell(draft=GOOD)[0].author == "user"
    story, _ = tell(writer(GOOD), draft=REVERSED)
    assert [each.author for each in story.rounds] == ["user", "backbone"]


def test_steps_never_show_a_failed_draft():
    steps = []
    tell(writer(GOOD.replace("48", "8484"), GOOD), progress=Progress(steps.append))
    draft, revision = (step for step in steps if step.done)
    assert (draft.name, revision.name) == ("Draft", "Revision 1")
    assert "48 months" in draft.output
    assert "8484" not in draft.output
    assert GOOD in revision.output


def test_a_backbone_that_fails():
    story, fallback = tell(writer())
    assert story.text == tell()[0].text
    assert "its script has run out" in fallback


@pytest.mark.parametrize("design", ["basic", "coherent"])
def test_a_small_model_chooses_among_true_wordings(design):
    story, _ = tell(LastChoice(), design=design)
    assert (story.author, story.report.verdict, len(story.wordings)) == ("held", "faithful", 5)
    assert story.text != tell()[0].text


def test_readers_can_reject_a_story_but_cannot_rescue_one():
    def reader(income):
        ways = {"dur": "towards", "income": income, "housing": "towards", "age": "towards"}
        claims = [{"feature": f, "direction": way, "value": None} for f, way in ways.items()]
        return Scripted({"claims": claims})

    for draft, way in ((GOOD, "towards"), (REVERSED, "away")):
        assert tell(draft=draft, readers=[reader(way), reader(way)])[0].author == "table"


def test_readers_and_lengths():
    short, usual, long = (tell(length=length)[0].text for length in ("short", None, "long"))
    assert len(short) < len(usual) < len(long)
    assert "points" not in tell(reader="customer")[0].text
    assert "(column “dur”)" in tell(reader="analyst")[0].text


@pytest.mark.parametrize(
    "bad",
    [{"features": 0}, {"features": 2.5}, {"rounds": True}, {"design": "best"}, {"draft": " "}],
)
def test_a_bad_brief(bad):
    with pytest.raises(MeaError, match=next(iter(bad))):
        Brief(**bad)


FREE = (
    "It came out as [decision], with a probability of [probability]. Above all there is the "
    "[name 1], which at [value 1] dragged the case towards that end. [name 2], at [value 2], was "
    "a welcome relief. [name 3] is [value 3], and was no help. Nor was [name 4], at [value 4]."
)


def reading(income="away", unsupported=()):
    ways = {"dur": "towards", "income": income, "housing": "towards", "age": "towards"}
    claims = [{"feature": f, "direction": way, "value": None} for f, way in ways.items()]
    return {"claims": claims, "unsupported": list(unsupported)}


def test_a_capable_backbone_writes_freely_round_slots():
    story, _ = tell(writer(FREE, reading()))
    assert (story.author, story.report.verdict) == ("backbone", "faithful")
    assert "there is the loan duration, which at 48 months dragged" in story.text
    assert "that end. The income, at 3150, was a welcome relief" in story.text
    assert tell(draft=story.text, was_read=True)[0].text == story.text
    assert "84" not in tell(draft=story.text.replace("48", "84"), was_read=True)[0].text


@pytest.mark.parametrize(
    ("replies", "kind"),
    [
        ([FREE, reading("towards")], "sign"),
        ([FREE, reading(unsupported=["a welcome relief"])], "wording"),
        ([FREE.replace("[value 1]", "[value 4]")], "value"),
        ([FREE.replace("[value 1]", "[value 9]")], "value"),
        ([FREE.replace("relief", "relief because it causes repayment")], "wording"),
        (
            [
                FREE.replace("3]", "0]").replace("4]", "3]").replace("0]", "4]"),
            ],
            "rank",
        ),
    ],
)
def test_free_prose_is_still_checked_and_revised(replies, kind):
    story, _ = tell(writer(*replies, GOOD))
    report = story.rounds[0].report
    assert kind in [each.kind for each in [*report.faults, *report.doubts]]
    assert story.text == GOOD


def test_our_own_sentences_carry_their_claims(monkeypatch):
    text = tell()[0].text
    monkeypatch.delattr("mea.agents.narrative.evaluator.Reading")
    story, _ = tell(draft=text)
    assert (story.author, story.report.readers, story.text) == ("user", ["facts"], text)
    assert [claim.sign for claim in story.report.claims.values()] == [1, -1, 1, 1]


def test_one_of_our_sentences_that_was_tampered_with_is_made_again():
    text = tell()[0].text
    story, _ = tell(draft=text.replace("counted against", "counted towards"))
    assert (story.text, story.author, len(story.from_table)) == (text, "table", 1)


def test_shorter_reader_and_number_combine():
    text = tell(reader="customer", length="short", facts=replace(FACTS, count=2))[0].text
    assert "Your loan duration (48 months)" in text and "your income" in text
    assert "housing" not in text and "%" not in text and "In short" not in text
