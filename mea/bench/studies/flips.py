"""Three options for a row of Adult, against DiCE's random method. Each is run again here."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular
from mea.environment.measuring import timed
from mea.results import Record

ITEMS = 50
_FROZEN = ["age", "race", "sex", "native_country"]


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    import dice_ml

    arguments = tabular(folder, "Adult", "forest")
    agent, model = Agent(**arguments, frozen=_FROZEN, llm="none"), arguments["model"]
    rows = arguments["data"].drop(columns="income")
    words = dict.fromkeys(rows.select_dtypes(exclude="number"), object)
    data = dice_ml.Data(
        dataframe=arguments["data"].astype(words),
        continuous_features=[name for name in rows if name not in words],
        outcome_name="income",
    )
    dice = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"))
    free = [name for name in rows if name not in _FROZEN]

    def by_dice(row: pd.DataFrame) -> list[dict[str, Any]]:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = dice.generate_counterfactuals(
                    row.astype(words), 3, features_to_vary=free, random_seed=0
                )
        except dice_ml.explainer_interfaces.explainer_base.UserConfigValidationException:
            return []
        others = found.cf_examples_list[0].final_cfs_df_sparse[rows.columns].to_dict("records")
        return [{k: v for k, v in other.items() if v != row[k].iloc[0]} for other in others]

    def by_mea(row: pd.DataFrame) -> list[dict[str, Any]]:
        return agent.explain("flip", [row.index[0]]).findings[0].options

    for name, find in (("MEA", by_mea), ("DiCE", by_dice)):
        find(rows.iloc[[items]])
        for row in (rows.iloc[[at]] for at in range(items)):
            options, seconds = timed(find, row)
            valid = [model.predict(row.assign(**each)) != model.predict(row) for each in options]
            yield {
                "pair": name,
                "found": bool(options),
                "valid": np.mean(valid) if options else None,
                "options": len(options),
                "columns in the shortest": min(map(len, options), default=None),
                "seconds": seconds,
            }
