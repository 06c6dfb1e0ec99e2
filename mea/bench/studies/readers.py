"""The paper's baseline from its recorded readings, and our rule-based reader against those."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mea.agents.narrative import check_narrative
from mea.agents.narrative.evaluator import vote
from mea.backbones.protocol import Backbone
from mea.bench.studies.drafts import described, records, records_in, shown
from mea.metrics.narrative import Accuracy, accuracy, errors
from mea.results import Record
from mea.story import FeatureClaim

ITEMS = 100  # all are always read


SETS = {"baseline": ["baseline"], "eight features": ["eight_features"], "others": ["best", "worst"]}


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    lines = [
        f"- {name}: {shown(scores)}, {scores.unfaithful} unfaithful"
        for name, scores in recorded_scores(folder).items()
    ]
    reader = f"rules and {backbone.name}" if backbone else "rules"
    lines += [
        f"- {reader}, {name}, {part}, recorded {recorded}: {dict(verdicts)}"
        for name in SETS
        for (part, recorded), verdicts in reader_verdicts(folder, name, backbone).items()
    ]
    return "\n".join(lines)


def recorded_scores(folder: Path) -> dict[str, Accuracy]:
    """The baseline drafts as each of the paper's five readers read them, and as they vote."""
    rows = records(folder)
    readings = {name: [row["recorded_extractions"][name] for row in rows] for name in _five(rows)}
    readings["the five, voting"] = [
        vote([{name: FeatureClaim(**said) for name, said in one.items()} for one in five])
        for five in zip(*readings.values(), strict=True)
    ]
    tables = [row["shap_table"] for row in rows]
    return {name: accuracy(zip(each, tables, strict=True), 4) for name, each in readings.items()}


def reader_verdicts(
    folder: Path, name: str = "baseline", backbone: Backbone | None = None
) -> dict[tuple[str, str], Counter[str]]:
    """Our verdicts, by part and by the recorded readers' unanimous one on order and directions."""
    rows = [row for file in SETS[name] for row in records_in(folder, file)]
    readers, verdicts = _five(rows), dict[tuple[str, str], Counter[str]]()
    for row in rows:
        table, features = row["shap_table"], row["n_features"]
        found = [errors(row["recorded_extractions"][reader], table) for reader in readers]
        wrong = {bool(each["rank"] or each["sign"]) for each in found}
        if len(wrong) == 1:
            digest = hashlib.sha256(f"{row['dataset']}/{row['row_id']}".encode()).digest()
            part = "development" if digest[0] % 5 < 3 else "held out"
            meanings = described(folder, row["dataset"])
            report = check_narrative(
                row["narrative"],
                table,
                features,
                meanings,
                row["positive_class"],
                llm=backbone or "none",
            )
            key = (part, "unfaithful" if wrong.pop() else "faithful")
            verdicts.setdefault(key, Counter())[report.verdict] += 1
    return dict(sorted(verdicts.items()))


def _five(rows: Sequence[Record]) -> list[str]:
    """The readers that read every narrative."""
    return sorted(set.intersection(*(set(row["recorded_extractions"]) for row in rows)))
