"""`mea batch --where` on a long CSV, against pandas reading it and the model scoring it."""

from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mea.bench.studies.batch import run_batch
from mea.environment.measuring import table, timed
from mea.results import Record

ITEMS = 2_000_000  # rows of the file
_CHOSEN = 64  # rows that each condition selects
_CATEGORIES = {
    "employer": ["private", "self-employed", "local government", "none"],
    "education": ["school", "college", "bachelor", "master", "doctorate"],
    "household": ["single", "married", "divorced", "widowed"],
    "region": ["north", "south", "east", "west", "abroad"],
    "purpose": ["car", "furniture", "education", "business", "repairs", "other"],
    "housing": ["own", "rent", "free"],
}


def run(folder: Path, items: int) -> str:
    """The data is made up, so `folder` is not read. The command's time includes its start."""
    model = _fitted(_loans(5000))
    return table(pd.DataFrame([*_measured(model, items // 10), *_measured(model, items)]))


def _measured(model: Pipeline, rows: int) -> list[Record]:
    with TemporaryDirectory() as name:
        joblib.dump(model, (place := Path(name)) / "model.joblib")
        _loans(rows).to_csv(place / "data.csv", index=False)
        frame, reading = timed(pd.read_csv, place / "data.csv")
        risks, scoring = timed(lambda: model.predict_proba(frame)[:, 1])
        count = min(_CHOSEN, rows // 2)
        threshold = np.sort(risks)[-count - 1 :][:2].mean()
        (place / "mea.toml").write_text(
            'model = "model.joblib"\ndata = "data.csv"\n'
            f'class_names = ["approved", "declined"]\nthreshold = {threshold}\n'
        )
        bar = frame["income"].nlargest(count + 1).min()
        conditions = {
            f"income over {bar}": frame["income"] > bar,
            "predicted declined": risks > threshold,
        }
        records = []
        for where, wanted in conditions.items():
            written, seconds, peak = run_batch(place, ["--kind", "predict", "--where", where])
            if written != frame.index[wanted].tolist():
                raise RuntimeError(f"The batch chose other rows than pandas for {where!r}.")
            records.append(
                {
                    "rows": f"{rows:,}",
                    "where": where,
                    "chosen": len(written),
                    "seconds": seconds,
                    "pandas and the model": reading + scoring,
                    "times as long": seconds / (reading + scoring),
                    "peak GB, all processes": peak,
                }
            )
        return records


def _loans(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(rows)
    numbers = {
        "age": random.integers(18, 90, rows),
        "income": random.lognormal(10, 0.6, rows).round(2),
        "debt": random.gamma(2, 4000, rows).round(2),
        "amount": random.integers(500, 50_000, rows),
        "months": random.choice([12, 24, 36, 48, 60], rows),
        "rate": random.uniform(1, 15, rows).round(2),
        "accounts": random.poisson(3, rows),
        "arrears": random.poisson(0.3, rows),
    }
    words = {
        name: pd.Categorical.from_codes(random.integers(len(levels), size=rows), levels)
        for name, levels in _CATEGORIES.items()
    }
    return pd.DataFrame(numbers | words)


def _fitted(loans: pd.DataFrame) -> Pipeline:
    noise = np.random.default_rng(0).logistic(size=len(loans))
    has_defaulted = loans["debt"] / 8000 + loans["arrears"] - loans["age"] / 20 + noise > 0
    encode = make_column_transformer(
        (OneHotEncoder(), list(_CATEGORIES)),
        (StandardScaler(), make_column_selector(dtype_include="number")),
    )
    return make_pipeline(encode, LogisticRegression()).fit(loans, has_defaulted.astype(int))
