"""Runs one benchmark, and prints each figure's mean and standard error; for seconds, its median."""

import argparse
from functools import partial
from pathlib import Path

import pandas as pd

from mea.bench import media, tables

STUDIES = (
    tables.reasons,
    tables.backbone,
    tables.flips,
    tables.groups,
    media.texts,
    media.lengths,
    media.images,
)


def summary(records: pd.DataFrame) -> pd.DataFrame:
    """Figures by pair, with a last column for all pairs together."""

    def figure(values: pd.Series) -> str:
        if "seconds" in str(values.name):
            return f"{values.median():.2f}"
        return f"{values.mean():.3f} ± {values.sem():.3f}"

    figures = records.set_index("pair").astype(float)
    by_pair = figures.groupby(level=0, sort=False).agg(figure)
    return by_pair.T.assign(all=figures.apply(figure))


def main() -> None:
    studies = {study.__name__: study for study in STUDIES}
    parser = argparse.ArgumentParser(prog="python -m mea.bench", description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--items", type=int, default=20, help="inputs for each pair")
    parser.add_argument("--llm", default="local", help="for the backbone study")
    options = parser.parse_args()
    study = partial(tables.backbone, llm=options.llm) if options.study == "backbone" else None
    records = (study or studies[options.study])(options.data, options.items)
    print(summary(pd.DataFrame(records)).to_string())


if __name__ == "__main__":
    main()
