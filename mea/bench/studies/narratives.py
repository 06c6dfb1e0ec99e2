"""The narratives benchmark: python -m mea.bench.studies.narratives --data FOLDER

FOLDER holds narratives/ (He and Martens' drafts, tables and readings) and tabular/narrative/.
"""

import argparse
import hashlib
import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import zip_longest
from pathlib import Path
from statistics import mean, median
from typing import Any, get_args

import pandas as pd

from mea.agents.narrative import Brief, check_narrative, narrate
from mea.agents.narrative.evaluator import Evaluator, vote
from mea.agents.narrative.facts import Facts, features_of
from mea.agents.narrative.loop import Loop
from mea.backbones import choose_backbone
from mea.backbones.protocol import Backbone
from mea.errors import MeaError
from mea.limits import Limits
from mea.metrics.narrative import Accuracy, accuracy, errors
from mea.models.budget import Budget
from mea.models.table import Table
from mea.progress import Progress
from mea.story import Design, FeatureClaim, Story

Record = dict[str, Any]

CLASSES = {
    "credit": ("bad credit", "good credit"),
    "diabetes": ("no diabetes", "diabetes"),
    "fifa": ("no award", "Man of the Match award"),
    "stroke": ("no stroke", "stroke"),
    "student": ("fail", "pass"),
}


@dataclass(frozen=True)
class Setting:
    brief: Brief
    from_drafts: bool = False
    readers: Sequence[Backbone] = ()

    def __str__(self) -> str:
        brief, start = self.brief, "the paper's drafts" if self.from_drafts else "nothing"
        return (
            f"{brief.design}, {brief.features} features, {brief.rounds} rounds, from {start}, "
            f"rules and {len(self.readers)} more readers"
        )


def records(data: Path, features: int = 4) -> list[Record]:
    """The paper's rows, with the tables taking turns so that any first few are a fair sample."""
    file = data / "narratives" / ("eight_features.jsonl" if features > 4 else "baseline.jsonl")
    if not file.is_file():
        raise MeaError(f"There is no {file}. Give --data the folder that holds narratives/.")
    rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    by_table = ([row for row in rows if row["dataset"] == name] for name in CLASSES)
    return [row for turn in zip_longest(*by_table) for row in turn if row]


def recorded_scores(data: Path) -> dict[str, Accuracy]:
    """The baseline drafts as each of the paper's five readers read them, and as they vote."""
    rows = records(data)
    readings = {name: [row["recorded_extractions"][name] for row in rows] for name in _five(rows)}
    readings["the five, voting"] = [
        vote([{name: FeatureClaim(**said) for name, said in one.items()} for one in five])
        for five in zip(*readings.values(), strict=True)
    ]
    tables = [row["shap_table"] for row in rows]
    return {name: accuracy(zip(each, tables, strict=True), 4) for name, each in readings.items()}


def reader_verdicts(data: Path, features: int = 4) -> dict[tuple[str, str], Counter[str]]:
    """The rule-based reader's verdicts, by part and by the recorded readers' unanimous one."""
    rows, verdicts = records(data, features), dict[tuple[str, str], Counter[str]]()
    readers = _five(rows)
    for row in rows:
        table = row["shap_table"]
        wrong = {bool(errors(row["recorded_extractions"][name], table)) for name in readers}
        if len(wrong) == 1:
            digest = hashlib.sha256(f"{row['dataset']}/{row['row_id']}".encode()).digest()
            part = "development" if digest[0] % 5 < 3 else "held out"
            described = _described(data, row["dataset"])
            report = check_narrative(
                row["narrative"], table, features, described, row["positive_class"]
            )
            key = (part, "unfaithful" if wrong.pop() else "faithful")
            verdicts.setdefault(key, Counter())[report.verdict] += 1
    return dict(sorted(verdicts.items()))


def experiments(readers: Sequence[Backbone]) -> list[Setting]:
    """The paper's: five designs, then changes to the best, one at a time."""
    usual = Setting(Brief(), from_drafts=True)
    return [
        *(replace(usual, brief=Brief(design=design)) for design in get_args(Design)),
        *(replace(usual, readers=readers[:n]) for n in sorted({1, len(readers)}) if readers),
        replace(usual, from_drafts=False),
        replace(usual, brief=Brief(features=8)),
        replace(usual, brief=Brief(rounds=10)),
    ]


def run(data: Path, setting: Setting, backbone: Backbone | None, rows: int) -> Iterator[str]:
    """Lines of a report. Accuracies are the paper's, of what the rule-based reader reads."""
    told, first_steps, seconds, failures = [], [], [], 0
    for record in records(data, setting.brief.features)[:rows]:
        if not setting.from_drafts:
            _table(data, record["dataset"])  # fitting the forest is no part of an answer's time
        times = [time.perf_counter()]
        progress = Progress(lambda step, times=times: times.append(time.perf_counter()))  # type: ignore[misc]
        story, facts, fallback = _tell(data, record, setting, backbone, progress)
        told.append((story, facts))
        first_steps.append(times[1] - times[0])
        seconds.append(time.perf_counter() - times[0])
        failures += fallback is not None
    stories = [story for story, _ in told]
    yield f"\n{setting}: {len(told)} rows, {backbone.name if backbone else 'no language model'}"
    for number in range(max(len(story.rounds) for story in stories)):
        reached = [(story.rounds[: number + 1][-1], facts) for story, facts in told if story.rounds]
        passed = Counter(each.author for each, _ in reached if each.report.verdict == "faithful")
        texts = [(each.text, facts) for each, facts in reached]
        yield f"  round {number}: {_scored(texts, setting)}; passed, by author: {dict(passed)}"
    yield f"  delivered: {_scored([(story.text, facts) for story, facts in told], setting)}"
    yield (
        f"  authors: {dict(Counter(story.author for story in stories))}; sentences from the table: "
        f"{sum(len(s.from_table) for s in stories)} of {sum(s.features + 2 for s in stories)}; "
        f"backbone failures: {failures}"
    )
    rounds = [each for story in stories for each in story.rounds]
    if wordings := [count for story in stories for count in story.wordings]:
        yield f"  held sentences: {len(wordings)}, each one of {mean(wordings):.1f} true wordings"
    if setting.brief.design.startswith("coherent"):
        kept, refused = sum(r.edits_kept for r in rounds), sum(r.edits_refused for r in rounds)
        yield f"  coherence edits: {kept} kept, {refused} refused"
    if setting.readers:
        yield f"  readings used: {dict(Counter(n for r in rounds for n in r.report.readers))}"
    yield (
        f"  seconds: median {median(seconds):.2f}, slowest {max(seconds):.2f}, "
        f"slowest first step {max(first_steps):.2f}"
    )


def _tell(
    data: Path, record: Record, setting: Setting, backbone: Backbone | None, progress: Progress
) -> tuple[Story, Facts, str | None]:
    name, brief = record["dataset"], setting.brief
    if setting.from_drafts:  # A draft is held to the table that it was written from.
        decided = record["predicted_class"]
        turn = 1 if decided else -1
        rows = [row | {"shap_value": turn * row["shap_value"]} for row in record["shap_table"]]
        output = record["probability"] if decided else 1 - record["probability"]
        facts = _facts(name, rows, _described(data, name), CLASSES[name][decided], output, brief)
        brief = replace(brief, draft=record["narrative"])
        loop = Loop(facts, backbone, brief, progress, Limits(), setting.readers)
        return loop.run(), facts, loop.fallback
    table = _table(data, name)
    row = table.case(table.ids.position(record["row_id"]), Budget(Limits(), progress))
    found = narrate(row, backbone, brief, setting.readers)
    assert found.story and found.predicted
    output = found.outputs[found.predicted]
    facts = _facts(name, found.table, table.descriptions, found.predicted, output, brief)
    return found.story, facts, found.fallback


def _facts(
    name: str,
    rows: list[Record],
    described: dict[str, str],
    decided: str,
    output: float,
    brief: Brief,
) -> Facts:
    others = [each for each in CLASSES[name] if each != decided]
    return Facts(features_of(rows, described), brief.features, decided, others, decided, output)


def _scored(texts: Sequence[tuple[str, Facts]], setting: Setting) -> str:
    reports = [Evaluator(facts).check(text) for text, facts in texts]
    tables = [
        [{"feature": f.name, "shap_value": f.shap, "value": f.value} for f in facts.features]
        for _, facts in texts
    ]
    claims = (report.claims for report in reports)
    scores = accuracy(zip(claims, tables, strict=True), setting.brief.features)
    return f"{_shown(scores)}, {dict(Counter(report.verdict for report in reports))}"


def _shown(scores: Accuracy) -> str:
    return f"rank {scores.rank:.4f}, sign {scores.sign:.4f}, value {scores.value:.4f}"


def _five(rows: Sequence[Record]) -> list[str]:
    """The readers that read every narrative."""
    return sorted(set.intersection(*(set(row["recorded_extractions"]) for row in rows)))


@cache
def _described(data: Path, name: str) -> dict[str, str]:
    return json.loads((data / "narratives" / "datasets.json").read_bytes())[name]["features"]


@cache
def _table(data: Path, name: str) -> Table:
    from sklearn.ensemble import RandomForestClassifier

    folder = data / "tabular" / "narrative" / name
    train, test = (pd.read_csv(folder / f"{part}.csv", index_col=0) for part in ("train", "test"))
    target = train.columns[-1]
    return Table(
        RandomForestClassifier(random_state=0).fit(train.drop(columns=target), train[target]),
        pd.concat([train, test]),
        target=target,
        descriptions=dict(pd.read_csv(folder / "features.csv").to_numpy()),
        class_names=dict(enumerate(CLASSES[name])),
        limits=Limits(),
    )


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m mea.bench.studies.narratives", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True)
    add("--only", choices=["readers", "stories"], help="by default, both")
    add("--llm", default="none")
    add("--llm-base-url", help="for every served model")
    add(
        "--held",
        action="store_true",
        help="hold the facts fixed for any model",
    )
    add("--readers", nargs="+", default=[], help="language models that vote beside the rules")
    add("--rows", type=int, default=100, choices=range(1, 101), metavar="1..100")
    add("--design", default="critic-rule", choices=get_args(Design))
    add("--features", type=int, default=4)
    add("--rounds", type=int, default=3)
    add("--from-drafts", action="store_true", help="start from the paper's baseline narratives")
    add("--experiments", action="store_true", help="run each of the paper's settings in turn")
    options = parser.parse_args(arguments)
    try:
        for line in _report(options):
            print(line, flush=True)
    except MeaError as error:
        parser.exit(2, f"{error}\n")


def _report(options: argparse.Namespace) -> Iterator[str]:
    def named(llm: str) -> Backbone | None:
        served = llm not in ("none", "local") and not llm.startswith("hf/")
        return choose_backbone(llm, options.llm_base_url if served else None)

    if options.only != "stories":
        for name, scores in recorded_scores(options.data).items():
            yield f"{name}: {_shown(scores)}, {scores.unfaithful} unfaithful"
        for features in (4, 8):
            for (part, recorded), verdicts in reader_verdicts(options.data, features).items():
                yield f"rules, {features} features, {part}, recorded {recorded}: {dict(verdicts)}"
    if options.only != "readers":
        backbone, readers = named(options.llm), [*filter(None, map(named, options.readers))]
        if backbone:
            backbone.wait_until_ready(Progress())
            backbone.writes &= not options.held
        brief = Brief(options.features, options.design, options.rounds)
        one = Setting(brief, options.from_drafts, readers)
        for setting in experiments(readers) if options.experiments else [one]:
            yield from run(options.data, setting, backbone, options.rows)


if __name__ == "__main__":
    main()
