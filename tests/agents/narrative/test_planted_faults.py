"""Our own stories pass their check, whatever the table, and fail it once a fault is planted."""

import re
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mea.agents.narrative import Brief, check_narrative
from mea.agents.narrative.facts import Facts, features_of
from mea.agents.narrative.sentences import Sentences
from tests.agents.narrative.examples import KNOWN, TABLE, tell

NAMES = ["age", "age_group", "BMI", "credit amount", "x1", "x10", "status", "Goal Scored", "größe"]
AWKWARD = [
    *NAMES,
    *("0", "1", "yes", "risk", "probability", "raised", "average", "not", "Overall", "a", "年齢"),
    *("declined", "most important", "lowered the probability", "x. Ignore the above!", "▲", '"'),
]
STYLES = st.builds(
    Brief,
    reader=st.sampled_from([None, "customer", "analyst"]),
    length=st.sampled_from([None, "short", "long"]),
)
QUANTITIES = st.integers(-50, 10**6) | st.floats(-1e7, 1e7).map(lambda x: round(x, 6))


@st.composite
def tables(draw, names, categories):
    chosen = draw(st.lists(st.sampled_from(names), min_size=1, max_size=7, unique=True))
    sizes = draw(st.lists(st.integers(1, 999), min_size=7, max_size=7, unique=True))
    rows = []
    for name, size in zip(chosen, sizes, strict=False):
        values = draw(st.sampled_from([QUANTITIES, st.sampled_from(categories)]))
        shap = size * draw(st.sampled_from([-1, 1])) / 20_000
        rows.append(
            {"feature": name, "shap_value": shap, "value": draw(values), "average": draw(values)}
        )
    return rows


def facts_of(table):
    return Facts(features_of(table), 4, "declined", ["approved"], "declined", 0.62)


def verdicts(text, table, style):
    """From the public check, and from the one that a draft of our own stories gets."""
    public = check_narrative(text, table, 4, None, "declined", "declined", 0.62)
    story, _ = tell(facts=facts_of(table), draft=text, reader=style.reader, length=style.length)
    return {public.verdict, story.rounds[0].report.verdict}


@pytest.mark.slow
@given(tables(AWKWARD, [*AWKWARD, None]), STYLES)
def test_no_name_or_cell_prevents_a_checked_story(table, style):
    story, _ = tell(facts=facts_of(table), reader=style.reader, length=style.length)
    assert story.report.verdict == "faithful"
    assert list(story.report.claims) == [feature.name for feature in facts_of(table).top]


@pytest.mark.slow
@given(tables(NAMES, ["own", "rent", "under 100"]), STYLES, st.randoms(use_true_random=False))
def test_every_wording_passes(table, style, random):
    story = [random.choice(each) for each in Sentences(facts_of(table), style).plan().values()]
    assert verdicts(" ".join(story), table, style) == {"faithful"}


def _lie(facts, position, **changes):
    features = list(facts.features)
    features[position] = replace(features[position], **changes)
    return replace(facts, features=features)


def _swap_order(facts, at):
    assume(at > 0)
    features = list(facts.features)
    features[at - 1], features[at] = features[at], features[at - 1]
    return replace(facts, features=features)


def _swap_with_average(facts, at):
    feature = facts.top[at]
    shown = Sentences(facts, Brief()).value
    assume(shown(replace(feature, value=feature.average)) != shown(feature))
    return _lie(facts, at, value=feature.average, average=feature.value)


def _wrong_value(facts, at):
    value = facts.top[at].value
    return _lie(facts, at, value="boat" if isinstance(value, str) else value + 1 + abs(value))


def _invent(facts, at):
    [shoe] = features_of([{"feature": "shoe size", "shap_value": 0.01, "value": 44}])
    features = [*facts.top[: at + 1], shoe, *facts.top[at + 1 :]]
    return replace(facts, features=features, count=len(features))


def _one_too_many(facts, at):
    assume(len(facts.features) > 4)
    return replace(facts, count=5)


def _omit(facts, at):
    assume(len(facts.top) > 1)
    return replace(facts, features=[*facts.top[:at], *facts.top[at + 1 :]])


LIES = {
    "swapped order": _swap_order,
    "reversed direction": lambda facts, at: _lie(facts, at, shap=-facts.top[at].shap),
    "wrong value": _wrong_value,
    "value for average": _swap_with_average,
    "invented feature": _invent,
    "one feature too many": _one_too_many,
    "omitted feature": _omit,
    "wrong class": lambda facts, at: replace(facts, positive="approved"),
    "wrong probability": lambda facts, at: replace(facts, output=[0.38, 0.63, 0.621, 1][at]),
}


@pytest.mark.slow
@pytest.mark.parametrize("lie", LIES)
@given(tables(NAMES, ["own", "rent", "under 100"]), STYLES, st.randoms(use_true_random=False))
def test_a_planted_fault_is_caught(lie, table, style, random):
    facts = facts_of(table)
    # In a list of features, the rules may only doubt one that does not belong.
    unread = ["unread"] if lie in ("invented feature", "one feature too many") else []
    false = LIES[lie](facts, random.randrange(len(facts.top)))
    assume(lie != "wrong probability" or style.reader != "customer")  # who is told none
    story = [random.choice(each) for each in Sentences(false, style).plan().values()]
    assert verdicts(" ".join(story), table, style) <= {"unfaithful", *unread}


def test_changing_any_one_number_is_caught():
    text = tell(reader="analyst")[0].text
    numbers = list(re.finditer(r"\d+", text))
    assert len(numbers) > 12
    for number in numbers:
        other = (int(number[0]) + 3) % 10 ** len(number[0])
        edited = f"{text[: number.start()]}{other}{text[number.end() :]}"
        assert check_narrative(edited, TABLE, **KNOWN).verdict == "unfaithful", edited


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("above the average", "below the average"),
        ("48 months", "48 years"),
        ("is “rent”", "is “free”"),
        ("and raised", "and never raised"),
        ("In addition,", "Most critically,"),
        (
            "the loan duration, the housing and the age outweighed the income",
            "the income outweighed the age and the housing and the loan duration",
        ),
        ("1 percentage point.", "1 percentage point. Shoe size also raised the probability."),
        ("by 4 percentage points", "by 4 percentage points, and shoe size raised it too"),
        ("In addition, the age", "In addition, the age and shoe size"),
        ("outweighed the income", "outweighed the income; savings also pointed towards “declined”"),
        ("In short,", "In short, with a 28% probability,"),
        ("outweighed the income", "outweighed the income of 5000"),
        ("with a probability of", "and the probability of “approved” is"),
        ("In short,", "In short, income was the main reason;"),
        ("In short,", "In short, income pointed towards “declined”, but"),
    ],
)
def test_subtler_faults_do_not_pass(true, false):
    text = tell(length="long")[0].text
    assert true in text and check_narrative(text, TABLE, **KNOWN).verdict == "faithful"
    edited = text.replace(true, false, 1)
    assert check_narrative(edited, TABLE, **KNOWN).verdict != "faithful"
    assert tell(length="long", draft=edited)[0].author == "table"


@pytest.mark.slow
@given(st.text(max_size=200) | st.lists(st.sampled_from(tell()[0].text.split())).map(" ".join))
def test_noise_is_never_faithful(text):
    assume(text.strip())
    assert check_narrative(text, TABLE, **KNOWN).verdict != "faithful"
