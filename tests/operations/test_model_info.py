from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.operations.bank import bank, open_bank, rows


def facts(agent):
    return {line["fact"]: line["value"] for line in agent.explain("model_info").findings[0].table}


def test_a_pipeline_is_told_by_its_steps_size_and_cut_off():
    data = rows().head(100)[["debt", "city", "outcome"]]
    encode = make_column_transformer((OneHotEncoder(), ["city"]), remainder="passthrough")
    model = make_pipeline(encode, RandomForestClassifier(3, random_state=0))
    told = facts(open_bank(model.fit(data[["debt", "city"]], data["outcome"]), data, threshold=0.3))
    assert told["Kind"] == "a forest of decision trees (RandomForestClassifier)"
    assert (told["Size"], told["Preprocessing"]) == ("3 trees", "OneHotEncoder")
    assert (told["Reads"], told["Cut-off"]) == ("debt and city", "30.0%")


def test_a_wrapper_is_named():
    data = rows().head(100)[["debt", "outcome"]]
    model = CalibratedClassifierCV(RandomForestClassifier(3, random_state=0), cv=2)
    told = facts(open_bank(model.fit(data[["debt"]], data["outcome"]), data))
    assert told["Kind"].endswith("(RandomForestClassifier, inside a CalibratedClassifierCV)")


def test_nothing_is_made_up_about_a_function():
    told = facts(bank())
    assert "I cannot see" in told["Kind"]
    assert not {"Size", "Preprocessing"} & told.keys()
