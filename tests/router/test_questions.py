"""Single questions about a table."""

import pandas as pd
import pytest

from mea.errors import MeaError
from mea.router import Router
from tests.router.datasets import brief, churn, conditions, loans, recidivism, table

CLEAR = """
Why was row 12 declined? => most_responsible; 12
why was applicant 12 turned down => most_responsible; 12
explain patient no. 12 => most_responsible; 12
why #12? => most_responsible; 12
why was loan 12 declined => most_responsible; 12
why was row 99999 declined => most_responsible; 99999
What mattered least for row 3? => least_responsible; 3
Why wasn't row 3 approved? => distinctive; 3
why not the other class for row 3 => distinctive; 3
Why was row 3 approved but row 4 declined? => contrast; 3 4
Would hiding age change the decision for row 3? => mask_effect; 3
What would get row 3 approved? => flip; 3
What misled the model on row 3? => misleading; 3
Why did it get rows 3, 5 and 8 wrong? => shared_mistake; 3 5 8
Find a right and a wrong row that look alike => similar_but_different
Which concept drove row 3? => concept; 3
Tell me the story of row 3 => narrative; 3
What can I ask? => help
What are the most important features? => importance
What are the most important features for row 3? => most_responsible; 3
predict rows 3 to 6 => predict; 3 4 5 6
How does the probability change with age for row 3? => sweep; 3
Show me some mistakes => mistakes
Where does the model usually go wrong? => mistake_patterns
How do the features interact? => interactions
What is the true label of the thirty-second row? => labels; 32
How good is the model? => score
describe the data => describe
Why was row 3 declined, and how could it be changed? => most_responsible flip; 3
accuracy for men over 40? => score; ; Gender==M & Age>40
how many women are 65 or older => count; ; Gender==F & Age>=65
how many have loan amounts of at least 5k => count; ; LoanAmount>=5000
how many have an incme under twenty-five thousand => count; ; annual_income<25000
how many are between 30 and 40 => count; ; Age>=30 & Age<=40
how many people are not between 30 and 40 => count; ; Age<30 | Age>40
how many women are under 20 or over 60 => count; ; Age<20 | Age>60 & Gender==F
how many people in their thirties => count; ; Age>=30 & Age<40
how many have 2 children or are over 20 and under 30 => count; ; Age>20 & Age<30 | children==2
how many have 2 or 3 children => count; ; children==2 | children==3
predict the first 3 rows => predict; 0 1 2
how many people have no children => count; ; children==0
how many people with missing income => count; ; annual_income==None
how many have a duration over 2 years => count; ; dur>24
how many were opened after March 2020 => count; ; opened>=2020-04-01
how many non-smokers have a guarantor => count; ; smoker==no & HasGuarantor==1
how many students rent => count; ; is_student==True & housing_rent==1
how many people do not rent => count; ; housing_rent==0
how many live in an urban area => count; ; area==3
how many want a car => count; ; purpose==used car | purpose==new car
how many were declined => count; ; prediction==1
show rows labelled approved but predicted declined => show; ; label==0 & prediction==1
how many false positives are there => count; ; label==0 & prediction==1
what if row 3 were 10 years older => predict; 3; ; Age+10
what if row 3's loan amount were 1,000 lower => predict; 3; ; LoanAmount-1000
what if row 3 rented and had a guarantor => predict; 3; ; housing_rent=1 HasGuarantor=1
what if row 3's age went from 30 to 40 => predict; 3; ; Age=40
what if the income of row 3 doubled => predict; 3; ; annual_income+100%
raise income by 10% for women and show the predictions => predict; ; Gender==F; annual_income+10%
would row 3 be approved with a guarantor? => predict; 3; ; HasGuarantor=1
what if the income of women rose by 500 => predict; ; Gender==F; annual_income+500
what if the income of people over 50 doubled => predict; ; Age>50; annual_income+100%
what if the duration of women were 10 => predict; ; Gender==F; dur=10
how many would be declined if income fell by 10% => predict; ; ; annual_income-10%
what if we took away 2 children from row 3 => predict; 3; ; children-2
plot the probability of 42 against the loan amount => sweep; 42
how many loans are longer than 2 years => count; ; dur>24
who was wrongly declined => mistakes; ; prediction==1
why wasn't 12 approved => distinctive; 12
would 12 be approved with 2 children => predict; 12; ; children=2
suppose 12 rented => predict; 12; ; housing_rent=1
summarize the errors => mistake_patterns
What does the model predict overall? => predict
"""
UNCLEAR = """
  => type a question
?? => type a question
What is the capital of Peru? => only answer questions about this model
Will losing weight cure me? => real life
Will getting married make me rich? => real life
Is the model fair to women? => no verdict on fairness
why? => Which row
compare row 3 => Which two rows
and for women? => no earlier question
accuracy for left-handed people => 'handed'
accuracy for young people => 'young'
accuracy for people with high income => high for annual_income
accuracy for people who come back => 'who come back'
how many have a credit score over 700 => could not
what would the accuracy be without age => one at a time
how many have the purpose yacht => 'furniture'
what if row 3 were over 40 => one exact value
what if row 3's age changed by 5 => up or down
accuracy for men over 40 or women under 30 => one group at a time
average age of misclassified people => mistakes
how important is height => 'height'
"""


def cases(text):
    return [line.split(" => ") for line in text.strip("\n").splitlines()]


@pytest.mark.parametrize(("question", "expected"), cases(CLEAR))
def test_a_clear_question_is_read(question, expected):
    request = loans().understand(question)
    assert (brief(request), request.unclear) == (expected, None)


@pytest.mark.parametrize(("question", "reply"), cases(UNCLEAR))
def test_an_unclear_question_is_asked_back(question, reply):
    assert reply in loans().understand(question).unclear


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("why was row 1 rejected", {"assumed": "declined", "against": None}),
        ("why was row 1 declined and not approved", {"assumed": "declined", "against": "approved"}),
        ("why was row 1 blacklisted", {"assumed": None, "unclear": None}),
        ("top five features", {"top": 5}),
        ("what is the recall", {"metric": "recall"}),
        ("how well does it perform", {"metric": None}),
        ("accuracy by gender", {"by": "Gender", "metric": "accuracy"}),
        ("what does dur mean", {"operations": ["describe"], "features": ["dur"]}),
        ("does being a smoker matter", {"features": ["smoker"], "filters": []}),
        ("how important is housing", {"features": ["housing"]}),
        ("average income of women", {"operations": ["statistic"], "features": ["annual_income"]}),
        ("is row 3 a smoker", {"operations": ["show"], "features": ["smoker"], "filters": []}),
        (
            "write a short story of row 3 for the customer",
            {"reader": "customer", "length": "short"},
        ),
        ("predict for a new applicant: age 30, female", {"new_case": True, "filters": []}),
    ],
)
def test_arguments(question, expected):
    assert loans().understand(question).model_dump(include=set(expected)) == expected


def test_two_groups_share_the_conditions_that_do_not_set_them_apart():
    request = loans().understand("recall for men versus women over 40")
    assert conditions(request.filters) == "Gender==M & Age>40"
    assert conditions(request.versus) == "Gender==F & Age>40"


def test_what_was_read_is_kept_when_asking_back():
    request = loans().understand("accuracy for women who play the tuba")
    assert request.unclear and brief(request) == "score; ; Gender==F"


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("accuracy for men over 40", "Accuracy, for rows where Gender is M and Age is over 40"),
        ("what if row 3 rented", "The prediction, for row 3, if housing is rent"),
        (
            "how many smokers are under 20 or over 60",
            "The number of rows, for rows where (Age is under 20 or Age is over 60) "
            "and smoker is yes",
        ),
    ],
)
def test_reading(question, line):
    assert loans().reading(loans().understand(question)) == line


def test_rows_with_names():
    frame = pd.DataFrame({"who": ["A-1042", "Ada Lovelace", "B7"], "x": [1, 2, 3]})
    router = Router(table(frame, id_column="who"))
    assert router.understand("why a-1042?").row_ids == ["A-1042"]
    assert router.understand("compare Ada Lovelace with B7").row_ids == ["Ada Lovelace", "B7"]
    assert router.understand("explain row Z-9").row_ids == ["Z-9"]


@pytest.mark.parametrize(
    ("column", "values", "description", "expected"),
    [
        ("Sex", ["Male", "Female"], "", "Sex==Female"),
        ("is_male", [1, 0], "", "is_male==0"),
        ("s", [0, 1], "0 = female, 1 = male", "s==0"),
    ],
)
def test_women_are_found_however_sex_is_stored(column, values, description, expected):
    router = Router(table(pd.DataFrame({column: values}), descriptions={column: description}))
    request = router.understand("accuracy for women")
    assert (conditions(request.filters), request.unclear) == (expected, None)


def test_a_column_that_shares_a_stem_with_an_everyday_word_is_not_dropped():
    assert (
        brief(Router(churn()).understand("list customers who have dependents"))
        == "show; ; Dependents==Yes"
    )


def test_a_class_that_has_the_targets_name_picks_rows():
    assert (
        brief(Router(churn()).understand("average tenure of people who churned"))
        == "statistic; ; label==1"
    )


def test_a_class_does_not_take_a_word_from_the_column_beside_it():
    request = Router(recidivism()).understand(
        "how likely are those with 4 prior crimes to commit a crime"
    )
    assert (brief(request), request.unclear) == ("predict; ; NumberOfPriorCrimes==4", None)


def test_a_verb_from_a_class_name_adds_no_filter():
    assert (
        brief(Router(recidivism()).understand("how many committed a felony"))
        == "count; ; Felony==1"
    )


def test_an_unexplained_code_is_not_guessed_silently():
    router = Router(table(pd.DataFrame({"Gender": [0, 1]})))
    assert "nothing says which" in router.understand("accuracy for women").unclear


def test_a_name_that_fits_two_columns_is_asked_back():
    router = Router(table(pd.DataFrame({"mean radius": [5, 20], "worst radius": [6, 30]})))
    assert "mean radius or worst radius" in router.understand("how many have radius > 9").unclear
    assert brief(router.understand("how many have worst radius > 9")) == "count; ; worst radius>9"


def test_one_of_thousands_of_columns():
    frame = pd.DataFrame([[2.5] * 3000, [7.5] * 3000]).add_prefix("gene_")
    request = Router(table(frame)).understand("how many have gene_2718 over 3")
    assert brief(request) == "count; ; gene_2718>3"


def test_a_question_past_the_limit_is_refused():
    with pytest.raises(MeaError, match="question_characters"):
        loans().understand("why " * 3000)


def test_the_models_class_is_not_a_column_named_for_one():
    frame = pd.DataFrame({"age": range(20, 60), "workclass": ["Without-pay", "State"] * 20})
    read = Router(table(frame)).understand
    assert (
        brief(read("Why are people under 30 classed as they are?")) == "most_responsible; ; age<30"
    )
    assert brief(read("Does row 3 keep its class without age?")) == "mask_effect; 3"
    assert read("What if its class were State, for row 3?").changes[0].feature == "workclass"
