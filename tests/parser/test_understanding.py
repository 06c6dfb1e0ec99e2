"""Each kind of misreading, put to the shipped parser."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mea
from tests import known
from tests.parser.made_up import brief, last, lender, photographer, reviewer

pytestmark = pytest.mark.slow

TYPED = "New applicant: age 30, female"
WHAT_IF = "What if the duration of row 11 were 12?"
FLIP = "What would change the decision for row 11?"


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("How many approved applicants defaulted?", ["count", "prediction==0", "label==1"]),
        (
            "What share of declined applicants defaulted?",
            ["count filters=prediction==1 share=label==1"],
        ),
        ("Recall for declined?", ["score assumed=declined metric=recall"]),
        (
            "The five riskiest that we approved",
            ["ranking assumed=declined filters=prediction==0 order=highest top=5"],
        ),
        ("Of those scored above 0.6, how many defaulted?", ["count", "@score>0.6", "label==1"]),
        ("Default rate by score decile", ["count bands=10 by=@score share=label==1"]),
        ("What if row 11 repaid over 3 years?", ["predict changes=duration:36 row_ids=11"]),
        ("Realistically, what would get row 11 approved?", ["flip", "row_ids=11"]),
        (
            "What if row 11 paid it back in 3 years instead of 5?",
            ["predict changes=duration:36 row_ids=11"],
        ),
        (
            "new applicant: 23, unemployed, overdrawn, wants 15000",
            ["age:23,employment:unemployed,checking_account:overdrawn,amount:15000 new_case"],
        ),
        (
            "Would a woman of 35 asking for 10,000 over 48 months be approved?",
            ["sex:female,age:35,amount:10000,duration:48 new_case"],
        ),
        (f"{TYPED} >> Sorry, she is 39", ["predict changes=sex:female,age:39 new_case"]),
        (
            "What if the amount of row 11 were 3000? >> ok and 4000?",
            ["predict changes=amount:4000 row_ids=11"],
        ),
        (
            f"{WHAT_IF} >> and the amount was 4180?",
            ["predict changes=duration:12,amount:4180 row_ids=11"],
        ),
        (
            f"{FLIP} >> without changing the checking account?",
            ["flip frozen=checking_account row_ids=11"],
        ),
        ("Why was Jo Placeholder refused?", ["most_responsible", "row_ids=399"]),
        ("Why row 11? >> What counts in her favour?", ["row_ids=11 side=for towards=approved"]),
        (
            f"{TYPED} >> What if I were younger?",
            ["sweep", "directions=age:decrease features=age new_case"],
        ),
        (f"{TYPED} >> Would I be approved?", ["predict", "age:30,sex:female new_case"]),
        (f"{TYPED} >> How can I raise my chances?", ["flip", "age:30,sex:female new_case"]),
        ("Accuracy for under-25s versus everyone else", ["filters=age<25", "versus=not(age<25)"]),
        (
            "How many are men over 40 or women under 30?",
            ["sex==male,age>40|(sex==female,age<30)"],
        ),
        ("How many were declined at this bank?", ["count filters=prediction==1"]),
        (
            'What if the notes for row 3 said "all fine"?',
            ["predict changes=notes:all fine row_ids=3"],
        ),
        ("Is it calibrated?", ["calibration"]),
        ("Any missing values?", ["data_quality"]),
        ("What is SHAP?", ["define term=SHAP"]),
        ('How many rows have notes that mention "arrears"?', ["count filters=noteshasarrears"]),
    ],
)
def test_about_a_table(turns, expected):
    answer = last(lender(), turns)
    assert not answer.error
    assert all(part in brief(answer.request) for part in expected), brief(answer.request)


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        ("top three most important features", "importance top=3"),
        (
            "Why row 0? >> swap 'awful' for 'great'",
            "change_effect replacement=great row_ids=0 words=awful",
        ),
        (
            'Why row 0? >> What if "awful" were "wonderful"?',
            "replacement=wonderful row_ids=0 words=awful",
        ),
        ("Would not recommend.", "predict texts=Would not recommend."),
        (
            "Can't recommend this \"hotel\", it's filthy",
            "texts=Can't recommend this \"hotel\", it's filthy",
        ),
        ("Why row 1? >> Which words push it to negative?", "row_ids=1 side=for towards=negative"),
        ("Why row 1? >> Explain the soup review", "most_responsible row_ids=6"),
    ],
)
def test_about_texts(turns, expected):
    assert expected in brief(last(reviewer(), turns).request)


@pytest.mark.parametrize(
    ("turns", "asked"),
    [
        ("How many applicants are bankrupt?", "Do you mean"),
        ("Why row 11? >> Why was Pat Nobody refused?", "no row for “Pat Nobody”"),
        ("How many applicants are without a college degree?", "schooling"),
        ("How many did we decline this week?", "Do you mean"),
        ("Would I be approved?", "Which case"),
        ("What will the weather be tomorrow?", "I cannot"),
        ("Warum wurde dieser Antrag abgelehnt?", "I cannot"),
        ("asdf qwer zxcv", "I cannot"),
        ("Retrain the model without age", "I cannot"),
    ],
)
def test_it_asks_back_or_declines(turns, asked):
    answer = last(lender(), turns)
    assert asked in answer.text and answer.error and not answer.findings


def test_a_follow_up_to_a_question_that_was_asked_back_never_goes_to_the_row_before():
    chat = lender().conversation()
    chat.ask("Why row 11?")
    assert chat.ask("What if row 12 had a pet dragon and were 30?").error
    answer = chat.ask("What would change the decision?")
    assert answer.error and answer.choices[-1].request.row_ids == [11]


def test_a_refusal_offers_things_that_can_be_asked():
    chat = lender().conversation()
    offered = chat.ask("Write me a poem").choices
    assert len(offered) == 3
    assert chat.ask("2").request == offered[1].request


@pytest.mark.parametrize(("reply", "picked"), [("the second", 1), ("yes", 0)])
def test_a_choice_is_taken_by_a_word(reply, picked):
    chat = lender().conversation()
    choices = chat.ask("How many young applicants are there?").choices
    assert [each.request.filters[0].feature for each in choices[:2]] == ["age", "age"]
    assert chat.ask(reply).request == choices[picked].request


def test_an_option_is_tried_by_its_number():
    chat = lender().conversation()
    options = chat.ask(FLIP).findings[0].options
    tried = chat.ask("Try option 2").request
    assert {each.feature: each.value for each in tried.changes} == options[1]
    assert tried.row_ids == [11]


def test_a_suggestion_keeps_the_what_if_and_the_focus_shows_it():
    chat = lender().conversation()
    first = chat.ask(WHAT_IF)
    assert "row 11" in chat.focus and "12" in chat.focus
    assert chat.ask(first.suggestions[0]).request.changes == first.request.changes


def test_pictures_by_name_and_an_upload_that_can_be_reached_again(tmp_path):
    chat = photographer(tmp_path).conversation()
    assert brief(chat.ask("What is this?", known.photo(20)).request) == "predict new_case=True"
    assert chat.ask("Why did rocket.jpg get its class?").request.row_ids == [2]
    assert chat.ask("Go back to my photo. Why did it get that class?").request.new_case
    offered = {each.request.against for each in chat.ask("Why not a cat?").choices}
    assert offered >= {"tabby cat", "Persian cat"}


@pytest.mark.parametrize(
    ("index", "typed"),
    [
        (pd.MultiIndex.from_product([range(100), range(2020, 2024)]), "(3, 2020)"),
        (pd.date_range("2024-01-01", periods=400), "2024-01-13"),
    ],
)
def test_ids_of_other_shapes(index, typed):
    answer = known.agent(data=known.loans().set_axis(index)).ask(f"Why row {typed}?")
    assert answer.findings[0].outputs == known.why(known.agent()).outputs


def test_a_compound_id_is_not_taken_for_a_class():
    data = known.loans().set_axis(pd.MultiIndex.from_product([range(100), range(2020, 2024)]))
    asked = known.agent(data=data, class_names=None).understand("Why row (0, 2023)?")
    assert asked.row_ids == ["(0, 2023)"]


@settings(max_examples=25)
@given(
    st.text(max_size=60)
    | st.lists(
        st.sampled_from(
            ["row", "3", "age", "over", "40", "not", "or", "if", "why", "men", "5%", "by", "“", "'"]
        )
    ).map(" ".join)
)
def test_any_message_gets_a_request_or_a_question_back(message):
    request = lender().understand(message)
    assert request.operations or request.unclear


def test_a_long_question_is_refused_but_a_long_text_is_not():
    with pytest.raises(mea.MeaError, match="question_characters"):
        lender().understand("why " * 3000)
    text = "A great film with a fine score and a story. " * 400
    assert reviewer().understand(f'Classify this: "{text}"').texts == [text]
