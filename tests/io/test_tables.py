"""Files as people save them give the clean file's values, or a message that names the cause."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mea
from mea.io.files import read_table
from mea.io.tables import Expected, TableFile, expected_by
from mea.io.tables.separated import Dialect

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
    "western.csv": csv(sep=";", decimal=",", encoding="cp1252"),
    "unicode.txt": csv(sep="\t", encoding="utf-16"),
    "quoted.csv": csv(quoting=1),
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


@pytest.mark.parametrize("encoding", ["cp850", "mac_roman"])
def test_an_encoding_that_garbles_the_models_categories_is_named(tmp_path, encoding):
    content = CLEAN.replace("Zürich", "Málaga")
    model = clone(MODEL).fit(content, CLEAN.rate > 5)
    csv(content, encoding=encoding)(file := tmp_path / "loans.csv")
    with pytest.raises(mea.MeaError, match=r"in 'city'.*read as cp1252.*encoding="):
        read_table(file, expected_by(model, {}))
    named = expected_by(model, {"file_format": {"encoding": encoding}})
    assert [*read_table(file, named).city] == [*content.city]


def test_an_encoding_that_garbles_the_models_names_is_named(tmp_path):
    (file := tmp_path / "loans.csv").write_text("age,доход\n30,1\n40,2\n", "cp1251")
    with pytest.raises(mea.MeaError, match="read as cp1252"):
        read_table(file, expected_by(None, {"features": ["age", "доход"]}))


def test_a_new_western_category_is_not_taken_for_a_wrong_encoding(tmp_path):
    csv(CLEAN.replace("None", "Malmö"), encoding="cp1252")(file := tmp_path / "loans.csv")
    assert {*read_table(file, expected_by(MODEL, {})).city} == {"Zürich", "New York", "Malmö"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("before", [0, 30, pytest.param(60_000, marks=pytest.mark.slow)])
def test_an_accent_is_read_wherever_it_first_comes(tmp_path, encoding, before):
    for word in "Zürich", "£5", "it’s", "à":
        text = "city,age\n" + "Hull,30\n" * before + f"{word},40\n"
        (file := tmp_path / "people.csv").write_text(text, encoding)
        assert read_table(file).city.iloc[-1] == word


def test_a_long_file_full_of_accents_stays_utf_8(tmp_path):
    for shift in range(3):  # so that the sample ends inside a character
        text = "a" * shift + "name\n" + ("東京" * 20 + "\n") * 4000
        (file := tmp_path / "names.csv").write_text(text, "utf-8")
        assert read_table(file).iloc[-1, 0] == "東京" * 20


@given(
    st.lists(st.tuples(*[st.text('a1 ,;"\n', max_size=4).map("x{}x".format)] * 3), min_size=1),
    st.sampled_from(",;\t|"),
    st.integers(1, 30),
)
@pytest.mark.slow
def test_cells_and_their_lines_do_not_depend_on_where_blocks_end(rows, separator, size):
    text = pd.DataFrame(rows, columns=[*"abc"]).to_csv(index=False, sep=separator)
    text = text.replace("\r\n", "\n")
    dialect = Dialect.of(io.StringIO(text), expected_by(None, {"features": [*"abc"]}))
    cells = pd.concat(dialect.pieces(io.StringIO(text), size))
    assert [*cells.itertuples(index=False, name=None)] == rows
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert [*cells.index] == [*(2 + np.cumsum([0, *heights[:-1]]))]


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ('1,"open\n2,b\n3,"c"\n', "Line 3 has a quote"),
        ('1,"Big" Joe\n', "Line 3 has a quote"),
        ("1\n2,b\n", "Line 3 has 1 value"),
        ("1,b,c\n2,b\n", "Line 3 has 3 values"),
    ],
)
def test_a_damaged_line_is_named(tmp_path, body, told):
    (file := tmp_path / "table.csv").write_text("n,name\n0,a\n" + body)
    with pytest.raises(mea.MeaError, match=told):
        read_table(file)


def test_a_sample_is_of_the_whole_file_however_it_is_cut(tmp_path, monkeypatch):
    frame = pd.DataFrame({"a": np.arange(3000), "b": np.arange(3000) % 7})
    frame.to_csv(file := tmp_path / "long.csv", index=False)
    rows, sample = TableFile(file, Expected()).scan(1600)
    assert rows == 3000 and len(sample) == 100 and 1200 < sample.frame.a.mean() < 1800
    pd.testing.assert_frame_equal(sample.frame, frame.loc[sample.places])
    monkeypatch.setattr("mea.io.tables.table_file._PIECE", 500)
    assert [*TableFile(file, Expected()).scan(1600)[1].places] == [*sample.places]
    file.write_text(file.read_text() + f"{frame.a.sum()},{frame.b.sum()}\n")
    with pytest.raises(mea.MeaError, match="totals"):
        TableFile(file, Expected()).scan(1600)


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


def test_excels_numbers_for_dates_are_named(tmp_path):
    csv(CLEAN.assign(opened=45294 + 9 * CLEAN.index))(file := tmp_path / "loans.csv")
    with pytest.raises(mea.MeaError, match="Line 2 has '45294' in 'opened', which is not a date"):
        features(file)


def test_a_cell_that_is_no_number_is_named_or_in_pieces_set_apart(tmp_path):
    csv(CLEAN.astype({"rate": object}).replace({CLEAN.rate[3]: "4 or so"}))(
        file := tmp_path / "a.csv"
    )
    with pytest.raises(mea.MeaError, match="Line 5 has '4 or so' in 'rate'"):
        features(file)
    table = TableFile(file, expected_by(MODEL, {}))
    assert table.scan(10**6)[0] == 30 and [[*chunk.faults] for chunk in table.chunks()] == [[3]]


@given(
    st.lists(st.integers(-(10**8), 10**8), min_size=2, max_size=9),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]),
)
@pytest.mark.slow
def test_numbers_come_back_as_they_were_saved(tmp_path_factory, cents, marks):
    frame = pd.DataFrame({"amount": np.array(cents) / 100, "name": "x"})
    file = tmp_path_factory.getbasetemp() / "numbers.csv"
    frame.to_csv(file, index=False, sep=marks[0], decimal=marks[1])
    assert [*read_table(file).amount] == [*frame.amount]
