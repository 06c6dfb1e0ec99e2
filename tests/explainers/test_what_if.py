import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mea.errors import MeaError
from mea.explainers.what_if import altered, mask_named
from mea.inputs.text.edits import occurrence
from mea.request import Request
from tests.known import REVIEWS, agent, case_of, loans, reviewer, sentiment, why


def reviewing(text, model=sentiment):
    data = pd.concat([pd.DataFrame({"text": [text], "label": "negative"}), REVIEWS])
    return reviewer(model, data.reset_index(drop=True))


def as_worded(text, edits):
    """What a person makes of the edits, give or take spaces."""
    for edit in sorted(edits, key=lambda edit: -edit.part.start):
        assert text[edit.part.start : edit.part.end] == edit.part.text
        text = text[: edit.part.start] + (edit.to or "") + text[edit.part.end :]
    return text.replace(" ", "")


@pytest.mark.parametrize(
    ("text", "words", "replacement", "result"),
    [
        ("It was awful. Go home", ["awful"], None, "It was. Go home"),
        ("Awful, just (awful) stuff", ["awful"], "fine", "fine, just (fine) stuff"),
        ("An awful awful film", ["awful"], None, "An film"),
        ("So very dull.<br />Yes", ["so very"], None, "dull.<br />Yes"),
        ("Not bad, not bad", ["not bad", "bad"], "good", "good, good"),
    ],
)
def test_a_what_if_changes_the_words_and_nothing_else(text, words, replacement, result):
    request = Request(words=words, replacement=replacement)
    new = altered(case_of(reviewing(text), 0), request)
    assert new.texts == (result,)
    assert as_worded(text, new.edits) == result.replace(" ", "")


def with_stops(texts):
    return expit([1 - 3 * text.count("awful") - 2 * text.count("!") for text in texts])


def test_hiding_a_named_word_leaves_its_punctuation():
    case = case_of(reviewing("The plot of it was awful!", with_stops), 0)
    check = mask_named(case, Request(words=["awful"])).check
    assert check.after == pytest.approx(1 - with_stops(["The plot of it was!"])[0])
    assert not check.flips


@pytest.mark.parametrize(
    ("model", "deleted"), [(sentiment, ["awful"]), (with_stops, ["awful", "!"])]
)
def test_a_flip_names_all_that_it_deletes(model, deleted):
    text = "A fine cast, but the plot was awful! Go home"
    finding = why(reviewing(text, model), 0, "flip")
    deletions = [each for each in finding.outcomes if each.edits[0].to is None]
    assert [edit.part.text for edit in deletions[0].edits] == deleted
    for option, outcome in zip(finding.options, finding.outcomes, strict=True):
        assert as_worded(text, outcome.edits) == option["text"].replace(" ", "")
        assert model([option["text"]])[0] > 0.5


def test_a_word_that_stands_in_several_places_can_be_told_apart():
    assert occurrence("Bad, badly bad. So bad", 11, 14) == (2, 3)


def test_words_in_a_tables_free_text_are_changed_in_their_cell():
    notes = [f"call {n} was about savings" for n in range(400)]
    notes[12] = "wrote about arrears, twice"
    asked = agent(
        lambda rows: np.where(rows.note.str.contains("arrears"), 0.9, 0.2),
        loans().assign(note=notes),
    )
    new = altered(case_of(asked), Request(words=["Arrears"], replacement="cards"))
    assert new.row.note.tolist() == ["wrote about cards, twice"]
    assert [(e.part.feature, e.part.text, e.to) for e in new.edits] == [
        ("note", "arrears", "cards")
    ]
    hidden = mask_named(case_of(asked), Request(words=["arrears"]))
    assert (hidden.original.predicted, hidden.predicted) == ("declined", "approved")
    with pytest.raises(MeaError, match="word in this row"):
        mask_named(case_of(asked), Request(words=["savings"]))
