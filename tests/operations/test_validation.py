"""Calibration, cut-offs, drift, challengers and significance, on models with planted faults."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import mea
from mea.errors import MeaError
from mea.operations import OPERATIONS
from mea.operations.answering import charts, word
from mea.operations.reading import read_out
from mea.rendering.charts import bars, labels
from mea.rendering.layout import fitted
from mea.request import Request
from mea.results import Answer
from tests import known
from tests.operations.bank import column, where


def applicants(seed=0, rows=900):
    """`known.risk` is the true probability of the outcome."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "debt": random.normal(20, 5, rows),
            "income": random.normal(50, 10, rows).round(),
            "age": random.integers(20, 70, rows),
            "city": random.choice(["Leeds", "York", "Hull"], rows),
        }
    )
    return frame.assign(outcome=(random.random(rows) < known.risk(frame)).astype(int))


DATA = applicants()
TRUTH, RISK = DATA["outcome"], known.risk(DATA)
NUMBERS = ["debt", "income", "age"]


def lender(model=known.risk, data=DATA, **options):
    return known.agent(model, data, **{"target": "outcome"} | options)


def asked(agent, kind, **fields):
    """The typed result and the text, which a saved answer must give again."""
    answer = agent.explain(kind, **fields)
    saved = Answer.model_validate_json(answer.model_dump_json())
    assert word(saved.findings, saved.request, None) == answer.text
    assert "None" not in answer.text and "nan" not in answer.text
    method = OPERATIONS[kind].require(answer.request, agent.dataset)
    return method.typed(saved.findings[0]), answer.text


def flags(agent, kind):
    return [(flag.kind, flag.features) for flag in asked(agent, kind)[0].flags()]


def test_a_plain_score_has_every_metric_and_the_baseline():
    result, text = asked(lender(), "score")
    assert result.estimates[0]["log_loss"].value == pytest.approx(metrics.log_loss(TRUTH, RISK))
    assert result.baseline.accuracy.value == TRUTH.value_counts().max() / len(TRUTH)
    assert "Gini" in text and "Always deciding" in text


def test_a_score_at_another_cut_off():
    result, _ = asked(lender(), "score", metric="recall", cut_off=0.2)
    assert result.scores[0].recall == metrics.recall_score(TRUTH, RISK >= 0.2)


def test_significance_leads_with_the_test_or_the_interval():
    agent, old = lender(), DATA["age"] > 45
    sides = {"filters": [where("age", ">", 45)], "versus": [where("age", "<=", 45)]}
    result, text = asked(agent, "labels", significance=True, **sides)
    assert result.gap.p_value == pytest.approx(stats.fisher_exact(pd.crosstab(old, TRUTH)).pvalue)
    assert text.startswith("The gap in the share of")
    result, _ = asked(agent, "statistic", features=["debt"], significance=True, **sides)
    welch = stats.ttest_ind(DATA["debt"][old], DATA["debt"][~old], equal_var=False)
    assert result.gaps[0].p_value == pytest.approx(welch.pvalue, abs=0.005)
    result, _ = asked(agent, "statistic", features=["city"], significance=True, **sides)
    expected = stats.chi2_contingency(pd.crosstab(old, DATA["city"]))
    assert result.gaps[0].p_value == pytest.approx(expected.pvalue)
    _, text = asked(agent, "count", filters=sides["filters"], significance=True)
    low, high = stats.binomtest(old.sum(), len(old)).proportion_ci(method="wilson")
    assert text.startswith(f"The 95% interval of the share is **{low:.1%} to {high:.1%}**")
    _, text = asked(agent, "score", versus=sides["versus"], significance=True)
    assert text.startswith("The groups share rows")


@pytest.mark.parametrize("kind", ["score", "labels", "calibration", "compare_models"])
def test_a_group_of_three_rows_is_no_headline(kind):
    data = DATA.assign(city=DATA["city"].mask(DATA.index < 3, "Ely"))
    data.loc[:2, "outcome"] = 1 - known.declined(data[:3])
    _, text = asked(lender(data=data, challenger=known.declined), kind, by="city")
    assert "Ely" in text and "Ely" not in text.split("\n")[0]


def test_calibration_is_scikit_learns():
    result, text = asked(lender(), "calibration")
    observed, predicted = calibration_curve(TRUTH, RISK, n_bins=10, strategy="quantile")
    assert column(result, "observed") == pytest.approx(observed)
    assert result.expected_calibration_error == pytest.approx(np.abs(observed - predicted).mean())
    assert result.flags() == [] and "no more than chance" in text


@pytest.mark.parametrize(
    ("slope", "offset", "fault"), [(3, 0, "too extreme"), (0.4, 0, "cautious"), (1, 1, "too high")]
)
def test_miscalibration_is_flagged_and_named(slope, offset, fault):
    agent = lender(lambda rows: expit(slope * logit(known.risk(rows)) + offset))
    (flag,) = asked(agent, "calibration")[0].flags()
    assert flag.kind == "miscalibration" and fault in flag.text


@pytest.mark.parametrize(
    ("fields", "goodness"),
    [
        (
            {"costs": (1, 5)},
            lambda called: -(called & (TRUTH == 0)).sum() - 5 * TRUTH[~called].sum(),
        ),
        ({"metric": "f1"}, lambda called: 2 * TRUTH[called].sum() / (TRUTH.sum() + called.sum())),
    ],
)
def test_the_best_cut_off_is_the_best_and_moves_nothing(fields, goodness):
    agent = lender()
    before = agent.explain("score").text
    result, _ = asked(agent, "threshold", **fields)
    assert goodness(result.cut_off <= RISK) == max(goodness(each <= RISK) for each in RISK)
    assert agent.explain("score").text == before


def test_a_cut_off_is_on_the_named_class_and_needs_no_labels():
    agent = lender(data=DATA.drop(columns="outcome"), target=None, threshold=0.2)
    result, _ = asked(agent, "threshold", cut_off=0.7, assumed="approved")
    assert (result.present, result.moved.events) == (0.8, ((RISK >= 0.2) & (RISK <= 0.3)).sum())
    result, _ = asked(agent, "threshold", top=3)
    assert column(result, "row") == np.abs(RISK - 0.2).argsort()[:3].tolist()


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"cut_off": 0.3}, "of 0.3"), ({"costs": (1, 5)}, "negative 5"), ({"metric": "f1"}, "F1")],
)
def test_what_was_asked_of_a_cut_off_is_read_out(fields, words):
    assert words in read_out(Request(operations=["threshold"], **fields), lender().dataset)


def test_drift_is_flagged_only_where_it_was_planted():
    assert flags(lender(reference=applicants(1)), "drift") == []
    earlier = applicants(1).eval("age = age - 12").rename(columns=str.upper)
    assert flags(lender(reference=earlier), "drift") == [("drift", ["age"])]


def test_overfitting_is_not_taken_for_drift():
    train = applicants(1)
    tree = DecisionTreeClassifier(random_state=0).fit(train[NUMBERS], train["outcome"])
    assert flags(lender(tree, reference=train), "drift") == [("overfitting", [])]


def test_drift_over_a_column_starts_from_the_training_rows():
    parts = [DATA.assign(part="test"), applicants(1).assign(part="train", city="York")]
    result, _ = asked(lender(data=pd.concat(parts, ignore_index=True)), "drift", by="part")
    assert result.baseline == "part is train"
    assert [line.column for line in result.shifted()] == ["city"]


def test_a_reference_with_other_columns_compares_those_that_it_has():
    agent = lender(reference=applicants(1)[["age", "city"]].assign(other=1))
    result, text = asked(agent, "drift")
    assert sorted(column(result, "column")) == ["age", "city"] and "cannot be run on it" in text


def test_a_reference_that_the_model_fails_on_still_has_its_columns_compared():
    fitted = LogisticRegression().fit(DATA[NUMBERS], TRUTH)
    result, text = asked(lender(fitted, reference=applicants(1).assign(age="old")), "drift")
    assert [line.column for line in result.shifted()] == ["age"] and "cannot be run" in text
    assert "overfitting" in result.unchecked()


def test_a_challenger_is_compared_row_by_row():
    def challenger(rows):
        return np.where(rows["city"] == "Hull", 1 - known.risk(rows), known.risk(rows))

    result, text = asked(lender(challenger=challenger), "compare_models")
    ours, theirs = (RISK > 0.5) == TRUTH, (challenger(DATA) > 0.5) == TRUTH
    mcnemar = stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum())
    assert result.pairs[0].difference.value == pytest.approx(theirs.mean() - ours.mean())
    assert result.pairs[0].p_value == pytest.approx(mcnemar.pvalue)
    assert set(DATA["city"][column(result, "row")]) == {"Hull"}
    assert "the model is better" in text and "Where city is Hull" in text


def test_a_challenger_may_order_its_classes_otherwise():
    data = DATA.assign(outcome=TRUTH.map({0: "good", 1: "bad"}))
    fitted = LogisticRegression().fit(DATA[NUMBERS], data["outcome"])
    agent = lender(data=data, class_names=["good", "bad"], challenger=fitted)
    accuracy = asked(agent, "compare_models")[0].pairs[0].challenger.value
    assert accuracy == fitted.score(DATA[NUMBERS], data["outcome"])


def test_both_come_from_settings_and_are_opened_only_when_asked_for(tmp_path):
    from mea.cli.config import read_config

    applicants(1).to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "mea.toml").write_text('reference = "train.csv"\nchallenger = "absent.joblib"')
    agent = lender(**read_config(tmp_path / "mea.toml"))
    assert asked(agent, "drift")[0].baseline_rows == len(DATA)
    with pytest.raises(MeaError, match="absent") as refusal:
        agent.explain("compare_models")
    assert str(tmp_path) not in refusal.value.public


def test_texts_drift_in_length_and_score():
    now = pd.concat([known.REVIEWS] * 10, ignore_index=True)
    agent = known.reviewer(data=now, reference=now.assign(text=now["text"] + " awful" * 9))
    assert len(asked(agent, "drift")[0].shifted()) == 2


def test_pictures_drift_from_another_folder(tmp_path):
    for folder, left in (("now", 5), ("then", None)):
        (tmp_path / folder).mkdir()
        for number in range(12):
            known.photo(left).save(tmp_path / folder / f"{number}.png")
    agent = mea.Agent(known.redness, tmp_path / "now", reference=tmp_path / "then", llm="none")
    assert flags(agent, "drift") == [("drift", [])]


@pytest.mark.parametrize(
    ("margin", "words"),
    [
        (lambda rows: rows["age"] / 20, "is **monotonic**. As age goes up, the probability never"),
        (lambda rows: -abs(rows["age"] - 20 - 24) / 9, "rises until 44, and then falls"),
        (lambda rows: rows["age"] / 99 * (rows["debt"] - 19) / 9, "**monotonic** on average"),
    ],
)
def test_a_sweep_says_whether_it_is_monotonic(margin, words):
    agent = lender(lambda rows: expit(margin(rows)), target=None)
    assert words in asked(agent, "sweep", directions={"age": "increase"})[1]


def test_a_sweep_of_a_typed_case_lists_what_it_assumes():
    debt = {"feature": "debt", "action": "set", "value": 22}
    result, text = asked(lender(), "sweep", new_case=True, changes=[debt], features=["age"])
    assert [part.feature for part in result.assumed] == ["income", "city"] and "assumed" in text


THREE_CLASSES = DecisionTreeClassifier(max_depth=1).fit(DATA[NUMBERS], DATA["city"])


@pytest.mark.parametrize(
    ("options", "kind", "fields", "reply"),
    [
        ({"target": None}, "calibration", {}, "true labels"),
        ({"target": None}, "threshold", {"costs": (1, 2)}, "true labels"),
        ({"data": DATA[TRUTH == 1]}, "calibration", {}, "same true label"),
        ({"data": DATA[TRUTH == 1]}, "threshold", {"metric": "f1"}, "each true class"),
        ({"model": known.declined}, "calibration", {}, "only its decisions"),
        ({"model": known.declined}, "threshold", {}, "only its decisions"),
        ({}, "threshold", {"cut_off": 30}, "give 0.3"),
        ({}, "threshold", {"metric": "auc"}, "same at every cut-off"),
        ({}, "drift", {}, "no reference"),
        ({"reference": DATA[:3]}, "drift", {}, "10 or more"),
        ({"reference": pd.DataFrame({"x": range(50)})}, "drift", {}, "nothing to compare"),
        ({}, "compare_models", {}, "Pass one as challenger"),
        ({"challenger": THREE_CLASSES}, "compare_models", {}, "classes are"),
    ],
)
def test_what_cannot_be_checked_says_why(options, kind, fields, reply):
    agent = lender(**options)
    with pytest.raises(MeaError, match=reply):
        agent.explain(kind, **fields)


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"target": None},
        {"data": DATA[TRUTH == 1]},
        {"data": DATA[:3]},
        {"model": known.declined},
        {"model": lambda rows: logit(known.risk(rows)), "output": "score"},
        {
            "model": THREE_CLASSES,
            "target": "city",
            "class_names": None,
            "challenger": THREE_CLASSES,
        },
    ],
)
def test_awkward_models_and_data_get_an_answer_or_a_reason(options):
    agent = lender(**{"reference": applicants(1), "challenger": known.declined} | options)
    questions = [(kind, {}) for kind in ("score", "calibration", "drift", "compare_models")]
    questions += [("threshold", {"cut_off": 0.3}), ("threshold", {}), ("count", {}), ("labels", {})]
    questions += [("statistic", {"features": ["debt", "city"], "statistic": None})]
    answered = 0
    for kind, fields in questions:
        for more in ({}, {"by": "age", "significance": True}):
            try:
                assert all(each.data for each in charts(agent.explain(kind, **fields, **more)))
                asked(agent, kind, **fields, **more)
                answered += 1
            except MeaError:
                continue
    assert answered >= 10


def test_long_names_stay_apart_in_charts():
    start = "the employment status of the applicant at the time, " * 2
    names = [f"{start}is {x}" for x in ("paid", "not")]
    assert [name.split()[-1] for name in labels(names)] == ["paid", "not"]
    # A name is wrapped above its bar, so it is its lines that must fit a phone.
    figure = fitted(bars("Title", "Axis", names, [1, 2], ["1", "2"], ["grey", "grey"]))
    shown = [note.text.split("<br>") for note in figure.layout.annotations if note.x == 0]
    assert [lines[-1].split()[-1] for lines in shown] == ["paid", "not"]
    assert all(len(lines) <= 3 and max(map(len, lines)) <= 38 for lines in shown)
