import unicodedata

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mea
from mea.io.files import read_table
from tests.known import agent, loans, why

CLEAN = loans(40).to_csv(index=False)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "Loans in March\n\n" + CLEAN + ",,,,,,,\n",
    ],
    ids=["Windows", "semicolons", "tabs", "title and empty row"],
)
def test_a_table_as_people_save_it(tmp_path, text):
    (file := tmp_path / "loans [1].csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(read_table(file), loans(40), check_dtype=False)


def test_a_single_column_of_texts_is_not_split(tmp_path):
    texts = pd.DataFrame({"text": ["good, fine", "a test", 'it\'s "bad"; very']})
    texts.to_csv(tmp_path / "texts.csv", index=False)
    pd.testing.assert_frame_equal(read_table(tmp_path / "texts.csv"), texts)


def test_a_row_of_totals_is_named(tmp_path):
    (file := tmp_path / "loans.csv").write_text(CLEAN + f",{loans(40).income.sum()},,Total,,,,\n")
    with pytest.raises(mea.MeaError, match="totals"):
        read_table(file)


def test_categories_get_the_models_spelling_and_unknown_ones_are_noted():
    data = loans().replace({"city": {"Hull": "Zürich"}})
    encode = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["city"]))
    model = make_pipeline(encode, LogisticRegression()).fit(data, data.city == "Zürich")
    data.loc[12:13, "city"] = [unicodedata.normalize("NFD", " zürich"), "Bern"]
    assert why(agent(model, data)).parts[0].value == "Zürich"
    assert "never have seen 'Bern'" in why(agent(model, data), 13).notes[0]
