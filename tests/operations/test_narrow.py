"""A narrow question gets its own figure first. Each figure is worked out apart from MEA."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from mea.errors import MeaError
from mea.explainers.groups import cut_offs
from mea.operations.answering import charts, word
from mea.operations.reading import read_out
from mea.parser.survey import survey
from mea.request import Request
from mea.results import Answer
from tests import known
from tests.operations.bank import FEMALE, ask, bank, change, found, open_bank, rows, where

DATA = rows()
RISK, REAL = np.asarray(known.risk(DATA)), DATA.outcome.to_numpy(bool)


def lead(kind, named=(), agent=None, **fields):
    answer = ask(kind, named, agent, **fields)
    saved = Answer.model_validate_json(answer.model_dump_json())
    assert word(saved.findings, saved.request, None) == answer.text
    assert all(figure.data for figure in charts(saved))
    return answer.text.split("\n\n")[0].replace("**", "")


def test_one_part_of_the_datas_quality():
    gaps = DATA.savings.isna().sum()
    assert f"only savings ({gaps} rows) has missing" in lead("data_quality", check="missing")
    assert "age has no missing" in lead("data_quality", check="missing", features=["age"])
    agent = open_bank(data=pd.concat([DATA, DATA.head(7)], ignore_index=True).assign(year=2020))
    assert "7 (0.6%) repeat" in lead("data_quality", agent=agent, check="duplicates")
    assert "only year is constant" in lead("data_quality", agent=agent, check="constant")
    assert not found("data_quality", check="missing").table
    suspects = found("data_quality", check="labels")
    assert not suspects.details["problems"]
    for line in suspects.table:
        assert (RISK[line["row"]] > 0.5) != REAL[line["row"]]
        assert str(line["row"]) in lead("data_quality", check="labels")


def test_a_check_that_does_not_apply_is_refused():
    for kind, check in ("shortcuts", "typos"), ("fairness", "missing"), ("score", "leaks"):
        with pytest.raises(MeaError, match="Ask without it"):
            ask(kind, check=check)


def test_only_the_edit_that_was_asked_about_is_tried():
    def shouting(texts):
        return [0.9 if text.isupper() else 0.1 for text in texts]

    agent = known.reviewer(shouting, target=None, class_names=["calm", "angry"])
    told = lead("shortcuts", agent=agent, check="case")
    assert told.startswith("Upper case flips 6 of 6 decisions and lower case flips 0 of 6")
    assert lead("shortcuts", agent=agent, check="typos").startswith("A typo in one word flips 0 of")
    assert len(found("shortcuts", agent=agent, check="names").table) == 1


def test_proxies_alone():
    agent = open_bank(data=DATA.assign(sex=np.where(DATA.debt > DATA.debt.median(), "m", "f")))
    told = lead("fairness", agent=agent, check="proxies", features=["sex"])
    assert told.startswith("The model relies on a proxy for sex: debt.")
    assert "proxy for sex" in lead("fairness", check="proxies", features=["sex"]).split(".")[0]


def test_fairness_by_one_metric():
    told = lead("fairness", metric="false_negative_rate", features=["sex"])
    for sex in "male", "female":
        missed = (RISK[REAL & (DATA.sex == sex)] <= 0.5).mean()
        assert f"sex is {sex}, the false negative rate for declined is {missed:.1%}" in told


def test_a_protected_group_is_set_against_everyone_else_and_nothing_more():
    agent = open_bank(protected=["sex", "age"])
    for named in [], ["age"]:
        result = found("fairness", agent=agent, filters=[where("age", ">", 50)], features=named)
        assert [line["group"] for line in result.table] == ["age is over 50", "age is at most 50"]


def test_every_metric():
    told, auc = lead("score", metric="all"), metrics.roc_auc_score(REAL, RISK)
    assert f"precision {metrics.precision_score(REAL, RISK > 0.5):.1%}" in told
    assert f"recall {metrics.recall_score(REAL, RISK > 0.5):.1%}" in told
    assert f"Gini coefficient {2 * auc - 1:.3f}" in told
    assert "| Specificity |" in ask("score", metric="all", by="sex").text
    assert "RMSE" in lead("score", agent=known.valuer(), metric="all")
    assert len(found("define", metric="all").table) >= 7


def test_the_challengers_figure_leads():
    agent = open_bank(challenger=lambda rows: known.risk(rows.assign(debt=rows.debt + 5)))
    theirs = known.declined(DATA.assign(debt=DATA.debt + 5))
    recall = f"{metrics.recall_score(REAL, theirs):.1%}"
    assert f"is {recall} for the challenger" in lead("compare_models", agent=agent, metric="recall")
    assert f"recall {recall} against" in lead("compare_models", agent=agent, metric="all")
    assert "disagree" not in ask("compare_models", agent=agent, metric="recall").text


@pytest.mark.parametrize("goal", [{"to": 0.8}, {"at_least": 80}])
def test_the_cut_off_that_reaches_a_recall(goal):
    cut_off = found("threshold", metric="recall", goal=goal).figures["cut_off"]
    enough = [each for each in np.unique(RISK) if (RISK[REAL] >= each).mean() >= 0.8]
    assert (RISK[REAL] >= cut_off).mean() >= 0.8
    assert (RISK[~REAL] >= cut_off).sum() == (RISK[~REAL] >= max(enough)).sum()
    assert lead("threshold", metric="recall", goal=goal).startswith(f"A cut-off of {cut_off} ")


def test_a_level_that_no_cut_off_reaches_or_that_makes_no_sense():
    assert lead("threshold", metric="accuracy", goal={"to": 0.999}).startswith("No cut-off gives")
    for fields in {"goal": {"by": 0.8}}, {"metric": "recall", "goal": {"at_most": 0.8}}:
        with pytest.raises(MeaError, match=r"(?i)name"):
            ask("threshold", **fields)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(1, 9)), min_size=2, max_size=25),
    st.sampled_from([0.1, 0.5, 0.75]),
)
def test_a_level_is_reached_with_the_fewest_misses(pairs, most):
    real, outputs = (np.array(each) for each in zip((True, 5), (False, 5), *pairs, strict=True))
    outputs = outputs / 10
    best = cut_offs.best(real, outputs, cut_offs.Level("false_positive_rate", most), 0.5)
    allowed = [each for each in (*outputs, 1) if (outputs[~real] >= each).mean() <= most]
    assert (outputs[~real] >= best).mean() <= most
    assert (outputs[real] < best).sum() == (outputs[real] < min(allowed)).sum()


@pytest.mark.parametrize("kind", ["predict", "change_effect", "count"])
def test_a_what_if_on_a_group_counts_its_flips_each_way(kind):
    before, after = known.declined(DATA), known.declined(DATA.assign(debt=20))
    up, down = (after & ~before).sum(), (before & ~after).sum()
    told = lead(kind, changes=[change("debt", "set", 20)])
    assert up and down and f"{up + down} of the 1,200 decisions flip" in told
    assert f"{up} from approved to declined" in told and f"{down} from declined to approved" in told


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"words": ["fine"], "replacement": "not", "place": "before"}, "A not fine film, truly!"),
        ({"words": ["film"], "replacement": "noir", "place": "after"}, "A fine film noir, truly!"),
        ({"replacement": "Awful.", "place": "after"}, "A fine film, truly! Awful."),
        ({"replacement": "Hm.", "place": "before"}, "Hm. A fine film, truly!"),
        ({"replacement": "a question mark", "place": "after"}, "A fine film, truly!?"),
        ({"words": ["exclamation marks"], "replacement": "a full stop"}, "A fine film, truly."),
        ({"words": ["commas"]}, "A fine film truly!"),
    ],
)
def test_adding_words_and_naming_punctuation(fields, text):
    result = found("change_effect", (), known.reviewer(), texts=["A fine film, truly!"], **fields)
    assert result.texts[0].text == text
    assert result.outputs["positive"] == pytest.approx(known.sentiment([text])[0])


def test_an_addition_is_read_out_and_needs_its_words():
    request = Request(operations=["change_effect"], row_ids=[0], words=["fine"], place="before")
    with pytest.raises(MeaError, match="should be added"):
        ask("change_effect", [0], known.reviewer(), words=["fine"], place="before")
    request.replacement = "not"
    assert "adding “not” before “fine”" in read_out(request, known.reviewer().dataset)


def test_a_word_is_changed_in_every_text():
    edit = {"agent": known.reviewer(), "words": ["great"], "replacement": "awful"}
    told = lead("change_effect", **edit)
    assert "edits 2 of the 6 rows" in told
    assert "2 of the 2 decisions flip, all from positive to negative" in told
    assert {line["row"] for line in found("change_effect", **edit).table} == {1, 4}
    offer = ask("change_effect", **edit).follow_ups[0].request
    assert offer.row_ids[0] in (1, 4) and offer.replacement == "awful"
    assert "goes from" in lead("change_effect", **edit | {"agent": known.rater()})


@pytest.mark.parametrize("kind", ["importance", "mask_effect", "shortcuts"])
def test_named_punctuation_is_found_where_it_is_joined_to_a_word(kind):
    def excited(texts):
        return [0.9 if "!" in text else 0.1 for text in texts]

    data = pd.DataFrame({"text": ["Wow!", "So good!", "It was fine.", "Not for me"]})
    agent = known.reviewer(excited, data, target=None, class_names=["calm", "excited"])
    told = lead(kind, agent=agent, words=["exclamation marks"])
    assert told.startswith("Deleting “!”")
    assert "2 of the 2 decisions flip" in told or "for 2 of 2 texts" in told


def test_two_pasted_texts():
    texts, agent = ["a great film", "an awful film"], known.reviewer()
    told = lead("contrast", agent=agent, texts=texts)
    assert "“a great film” as positive, and “an awful film” as negative" in told
    for kind in "contrast", "predict":
        offers = ask(kind, agent=agent, texts=texts).follow_ups
        assert offers and all(len(each.request.texts) == 1 for each in offers)
    each = ask("predict", agent=agent, texts=texts).findings
    assert [finding.predicted for finding in each] == ["positive", "negative"]


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ([FEMALE], "sex is not female"),
        ([FEMALE, where("age", ">", 40)], "sex is not female or age is at most 40"),
        ([where("savings", ">", 9)], "savings is at most 9 or savings is not recorded"),
    ],
)
def test_everyone_else_in_plain_words(inside, words):
    request = Request(operations=["count"], filters=[{"filters": inside, "negated": True}])
    assert read_out(request, bank().dataset).endswith(f"where {words}")


@pytest.mark.parametrize("kind", ["most_responsible", "predict", "flip", "least_responsible"])
def test_a_cut_off_is_given_once(kind):
    text = ask(kind, [12], known.agent(threshold=0.3)).text
    assert text.count("cut-off") + text.count("reaches 30") == 1


def test_long_texts_are_long_for_this_data():
    assert survey(known.reviewer().dataset).lengths == [9, 9, 10]
