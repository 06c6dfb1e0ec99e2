"""Follow-ups, which must come out as requests that stand alone."""

import pytest

from tests.router.datasets import brief, loans

WHY = "Why was row 12 declined?"
MEN = "accuracy for men over 40"


def after(*questions):
    earlier = []
    for question in questions:
        earlier.append(loans().understand(question, earlier))
        assert earlier[-1].unclear is None, question
    return earlier[-1]


@pytest.mark.parametrize(
    ("questions", "expected"),
    [
        (["predict row 12", "Why?"], "most_responsible; 12"),
        ([WHY, "and row 7?"], "most_responsible; 7"),
        ([WHY, "why not approved?"], "distinctive; 12"),
        ([WHY, "compare that with row 7"], "contrast; 12 7"),
        ([WHY, "help", "what would flip it?"], "flip; 12"),
        ([WHY, "how accurate is it?"], "score"),
        ([WHY, "And if the duration were 12?"], "predict; 12; ; dur=12"),
        ([WHY, "what if dur were 12", "what if it were 30 instead?"], "predict; 12; ; dur=30"),
        ([WHY, "what if dur were 12", "why?"], "most_responsible; 12; ; dur=12"),
        ([WHY, "what if dur were 9", "and if he also smoked?"], "predict; 12; ; dur=9 smoker=yes"),
        ([MEN, "and for women?"], "score; ; Age>40 & Gender==F"),
        ([MEN, "what about smokers?"], "score; ; smoker==yes"),
        ([MEN, "how many of them smoke?"], "count; ; Gender==M & Age>40 & smoker==yes"),
        ([MEN, "show their mistakes"], "mistakes; ; Gender==M & Age>40"),
        ([MEN, "do it again for everyone"], "score"),
        ([MEN, "what are the top features?"], "importance"),
        ([WHY, "labels by gender"], "labels"),
        ([WHY, "what are the true labels?"], "labels"),
        ([WHY, "what is the true label?"], "labels; 12"),
        (["predict row 12", "by gender"], "predict"),
        ([MEN, "how many are there?"], "count; ; Gender==M & Age>40"),
        (["show some mistakes", "explain them"], "shared_mistake"),
        (
            ["what if dur rose by 3 for women", "how many of them would be declined?"],
            "predict; ; Gender==F; dur+3",
        ),
        (["show women", "do it again for them"], "show; ; Gender==F"),
    ],
)
def test_follow_up(questions, expected):
    assert brief(after(*questions)) == expected


def test_a_story_is_retold_with_each_new_wish():
    request = after(WHY, "tell me the story", "shorter", "use six features", "for an analyst")
    assert brief(request) == "narrative; 12"
    assert (request.length, request.top, request.reader) == ("short", 6, "analyst")


def test_a_new_case_is_remembered():
    request = after("predict for a new applicant: age 30, female", "what if she were 50?", "why?")
    assert request.new_case and brief(request) == "most_responsible; ; ; Gender=F Age=50"


def test_what_was_assumed_of_one_row_is_not_assumed_of_the_next():
    assert after(WHY, "and row 7?").assumed is None


@pytest.mark.parametrize("remark", ["thanks", "hmm", "and for pirates?"])
def test_a_remark_does_not_repeat_the_last_question(remark):
    assert loans().understand(remark, [after(MEN)]).unclear


def test_earlier_requests_are_left_alone():
    first = after(MEN)
    loans().understand("why?", [first]).filters[0].value = "changed"
    assert first == after(MEN)
