"""Files as people save them give the clean file's values, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mea
from mea.io.files import read_table
from mea.io.tables import TableFile, expected_by

RANDOM = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "loan_amount": RANDOM.integers(500, 20_000, 30),
        "rate": np.r_[np.nan, RANDOM.uniform(1, 9, 29).round(2)],
        "city": RANDOM.choice(["Zürich", "New York", "None"], 30),
        "opened": pd.date_range("2024-01-03", periods=30, freq="9D").strftime("%Y-%m-%d"),
    }
)
ENCODE = make_column_transformer(
    (OneHotEncoder(sparse_output=False), ["city", "opened"]), remainder="passthrough"
)
MODEL = make_pipeline(ENCODE, HistGradientBoostingClassifier(max_iter=2)).fit(CLEAN, CLEAN.rate > 5)


def csv(frame=CLEAN, **options):
    return lambda file: frame.to_csv(file, index=False, **options)


def dated(form):
    return CLEAN.assign(opened=pd.to_datetime(CLEAN.opened).dt.strftime(form))


def workbook(file):
    with pd.ExcelWriter(file) as book:
        pd.DataFrame({"Read me": ["Loans of 2024"]}).to_excel(book, sheet_name="Notes", index=False)
        dates = CLEAN.assign(opened=pd.to_datetime(CLEAN.opened))
        dates.to_excel(book, sheet_name="Loans", index=False, startrow=2)


SAVED = {
    "german.csv": csv(dated("%d.%m.%Y"), sep=";", decimal=",", encoding="utf-8-sig"),
    "american.csv": csv(dated("%m/%d/%Y"), lineterminator="\r\n", na_rep="N/A"),
    "thousands.csv": csv(CLEAN.assign(loan_amount=CLEAN.loan_amount.map("{:,}".format))),
    "headers.tsv": csv(
        CLEAN.rename(columns=lambda n: f" {n.replace('_', ' ').title()} "), sep="\t"
    ),
    "order.csv": csv(CLEAN.iloc[:, ::-1].assign(note="seen")),
    "packed.csv.gz": csv(na_rep="?"),
    "book.xlsx": workbook,
    "table.parquet": CLEAN.to_parquet,
    "lines.jsonl": lambda file: CLEAN.to_json(file, orient="records", lines=True),
}


def features(file, **options):
    return mea.Agent(MODEL, file, llm="none", **options).dataset.features


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_clean_values(tmp_path, name):
    SAVED[name](file := tmp_path / name)
    pd.testing.assert_frame_equal(features(file), CLEAN, check_dtype=False)


def test_an_encoding_that_cannot_be_told_is_named_with_its_option(tmp_path):
    csv(encoding="cp1252")(file := tmp_path / "loans.csv")
    with pytest.raises(mea.MeaError, match="encoding=cp1252"):
        features(file)
    assert [*features(file, file_format={"encoding": "cp1252"}).city] == [*CLEAN.city]


@pytest.mark.parametrize(
    ("text", "key", "value", "meant"),
    [
        ("a;b\n1.250;x\n2.500;y\n", "decimal", ",", 1250),
        ("a,b\n01/02/2024,x\n03/04/2024,y\n", "dates", "day-first", pd.Timestamp("2024-02-01")),
    ],
)
def test_an_ambiguous_file_is_refused_until_it_is_settled(tmp_path, text, key, value, meant):
    (file := tmp_path / "table.csv").write_text(text)
    with pytest.raises(mea.MeaError, match=f"Line 2 .*{key}="):
        read_table(file)
    assert read_table(file, expected_by(None, {"file_format": {key: value}})).a[0] == meant


def test_a_cell_that_is_no_number_is_named_or_in_pieces_set_apart(tmp_path):
    csv(CLEAN.astype({"rate": object}).replace({CLEAN.rate[3]: "4 or so"}))(
        file := tmp_path / "a.csv"
    )
    with pytest.raises(mea.MeaError, match="Line 5 has '4 or so' in 'rate'"):
        features(file)
    table = TableFile(file, expected_by(MODEL, {}))
    assert table.count() == 30 and [[*piece.faults] for piece in table.pieces()] == [[3]]


@given(
    st.lists(st.integers(-(10**8), 10**8), min_size=2, max_size=9),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]),
)
def test_numbers_come_back_as_they_were_saved(tmp_path_factory, cents, marks):
    frame = pd.DataFrame({"amount": np.array(cents) / 100, "name": "x"})
    file = tmp_path_factory.getbasetemp() / "numbers.csv"
    frame.to_csv(file, index=False, sep=marks[0], decimal=marks[1])
    assert [*read_table(file).amount] == [*frame.amount]
