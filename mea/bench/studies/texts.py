"""Q1 for DistilBERT on IMDb sentences of 15 to 30 words, against LIME's own text explainer."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mea.agent import Agent
from mea.bench.studies.measuring import UNHURRIED, checked, cpu_timed, figures, ratio, summary
from mea.bench.studies.models import DISTILBERT
from mea.io.files import read_table
from mea.models.budget import Budget
from mea.results import Record

ITEMS = 20
_LIME_SAMPLES = 500


def run(folder: Path, items: int) -> str:
    records = list(_records(folder, items))
    ratios = [ratio(records, figure, "MEA", "LIME") for figure in ("strict", "seconds")]
    return "\n\n".join([summary(records), *ratios, "Seconds are CPU seconds."])


def _records(folder: Path, items: int) -> Iterator[Record]:
    from lime.lime_text import LimeTextExplainer

    reviews = read_table(folder / "text/imdb/test.csv.gz").head(500)
    firsts = reviews.text.str.split(r"(?<=[.!?])\s|<br", regex=True).str[0].str.strip()
    data = firsts[firsts.str.split().str.len().between(15, 30)].to_frame().reset_index(drop=True)
    agent = Agent(DISTILBERT, data, llm="none", limits=UNHURRIED)
    agent.explain("mask_effect", [items])
    lime = LimeTextExplainer(split_expression=str.split, bow=False, mask_string="", random_state=0)
    for row in range(items):
        answer, seconds = cpu_timed(agent.explain, "most_responsible", [row])
        case = agent.dataset.case(row, budget := Budget(agent.dataset.limits))

        def predict(batch: list[str], budget: Budget = budget) -> np.ndarray:
            # By length, which spares LIME the padding.
            order = np.argsort([len(text) for text in batch])
            outputs = agent.dataset.run([(" ".join(batch[at].split()),) for at in order], budget)
            return outputs[np.argsort(order)]

        decided = case.target.of_classes().decided
        wanted = {"labels": [decided], "num_features": 100, "num_samples": _LIME_SAMPLES}
        found, lime_seconds = cpu_timed(lime.explain_instance, data.text[row], predict, **wanted)
        weights = np.array([weight for _, weight in sorted(found.as_map()[decided])])
        yield (
            {"pair": "IMDb sentences, DistilBERT"}
            | figures("MEA", answer.findings[0].check, seconds)
            | figures("LIME", checked(case, case.claims.pick(weights, full=False)), lime_seconds)
            | {"MEA calls": answer.findings[0].model_calls}
        )
