import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mea.agents.sentence import matches
from mea.backbones.scripted import Scripted
from mea.words import paragraph, percent
from tests.known import agent, loans, risk, why

TRUE = "Row 12 was declined mainly because its debt is 27, above the typical approved 16.7."


@pytest.fixture(scope="module")
def finding():
    return why(agent())


def test_an_answer_leads_with_the_decision_in_the_datas_words():
    asked = agent(descriptions={"debt": "debt in thousands"})
    text = asked.explain("most_responsible", [12], assumed="declined").text
    lead, verdict, *_ = text.split("\n\n")
    assert "**declined**" in lead
    assert "**debt in thousands** (high at 27; approved cases typically" in lead
    assert verdict.startswith("**Confirmed.**")
    assert percent(risk(loans())[12]) in verdict


def test_a_false_premise_is_corrected_first():
    assert agent().explain("most_responsible", [12], assumed="approved").text.startswith("In fact")
    assert agent().explain("distinctive", [12], against="declined").text.startswith("In fact")


@pytest.mark.parametrize("sentence", [TRUE, "It was declined due to debt being high (27)."])
def test_a_true_sentence_passes(finding, sentence):
    assert matches(sentence, finding)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("declined", "approved"),
        ("was declined", "was not declined"),
        ("12", "13"),
        ("debt", "age"),
        ("27", "270"),
        ("27", "27.5"),
        ("27", "-27"),
        ("above", "below"),
        ("27, above the typical approved 16.7", "16.7, above the typical approved 27"),
        ("typical approved", "typical"),
        ("27, above the typical approved 16.7", "low at 27"),
        ("27, above the typical approved 16.7", "27"),
        ("16.7.", "16.7, and city is York."),
        ("16.7.", "16.7, and income is low at 42."),
        ("16.7.", "16.7, so pay it off."),
        ("mainly because", "although"),
        (" mainly because its debt is 27, above the typical approved 16.7", ""),
    ],
)
def test_a_false_sentence_is_caught(finding, true, false):
    assert not matches(TRUE.replace(true, false), finding)


@pytest.mark.parametrize("sentence", [TRUE, TRUE.replace("above", "below")])
def test_only_a_true_sentence_is_shown(sentence):
    replies = {"plan": ["shap"]}, {"parts": ["debt"]}, {"sentence": sentence}
    text = agent(llm=Scripted(*replies, writes=True)).explain("most_responsible", [12]).text
    assert (sentence in text) == (sentence == TRUE)


def test_names_and_cells_stay_text():
    name = "![x](http://127.0.0.1/a.png) <img src=x> | b"
    data = loans().rename(columns={"debt": name})
    asked = agent(lambda rows: risk(rows.rename(columns={name: "debt"})), data)
    text = asked.explain("most_responsible", [12]).text
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "a.png" in html
    assert "<img" not in html
    assert "<a " not in html


@given(st.text("ab1 \n!#[]()<>*_`&;:|~\\-.=+", max_size=16))
def test_escaped_text_renders_as_itself(text):
    tokens = MarkdownIt("commonmark").enable("table").parse(paragraph(text))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    assert "".join(child.content for child in inline) == " ".join(text.split())


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_near_certainty_is_never_shown_as_certainty(probability):
    assert 0 < float(percent(probability).split()[-1].rstrip("%")) < 100


@pytest.mark.parametrize("kind", ["predict", "flip", "most_responsible"])
def test_under_a_cut_off_only_its_own_probability_is_told(kind):
    answer = agent(threshold=0.35).explain(kind, rows=[13])
    assert answer.findings[0].predicted == "approved"
    assert "against a cut-off of 35.0%" in answer.text
    assert percent(answer.findings[0].outputs["declined"]) in answer.text
    assert "probability of approved" not in answer.text


def test_a_personal_reason_for_an_unwanted_decision_comes_with_a_caution():
    asked = agent(lambda rows: (rows["age"] < 50) * 0.8 + 0.1, favourable="approved")
    assert "who the person is (age)" in asked.explain("most_responsible", rows=[12]).text
    unprotected = agent(favourable="approved").explain("most_responsible", rows=[12])
    assert "Take care" not in unprotected.text
