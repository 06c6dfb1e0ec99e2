"""Narratives of the paper's rows, scored round by round."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean, median

import pandas as pd

from mea.agents.narrative import Brief, narrate
from mea.agents.narrative.evaluator import Evaluator
from mea.agents.narrative.facts import Facts, features_of
from mea.agents.narrative.loop import Loop
from mea.backbones.protocol import Backbone
from mea.bench.studies.drafts import CLASSES, described, records, shown
from mea.inputs.tabular.dataset import Table
from mea.limits import Limits
from mea.metrics.narrative import accuracy
from mea.models.budget import Budget
from mea.progress import Progress
from mea.results import Record
from mea.story import Story

ITEMS = 100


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


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    return "\n".join(report(folder, Setting(Brief()), backbone, items))


def report(folder: Path, setting: Setting, backbone: Backbone | None, rows: int) -> Iterator[str]:
    """Lines of a report. Accuracies are the paper's, of what the rule-based reader reads."""
    if backbone:
        backbone.wait_until_ready(Progress())
    told, first_steps, seconds, failures = [], [], [], 0
    firsts: list[bool] = []
    for record in records(folder, setting.brief.features)[:rows]:
        if not setting.from_drafts:
            _table(folder, record["dataset"])  # fitting the forest is no part of an answer's time
        times = [time.perf_counter()]
        progress = Progress(lambda step, times=times: times.append(time.perf_counter()))  # type: ignore[misc]
        story, facts, fallback, first = _tell(folder, record, setting, backbone, progress)
        told.append((story, facts))
        if first:
            supporting = (name for name, claim in story.report.claims.items() if claim.sign == 1)
            firsts.append(next(supporting, None) == first)
        first_steps.append(times[1] - times[0])
        seconds.append(time.perf_counter() - times[0])
        failures += fallback is not None
    stories = [story for story, _ in told]
    yield f"- {setting}: {len(told)} rows, {backbone.name if backbone else 'no language model'}"
    for number in range(max(len(story.rounds) for story in stories)):
        reached = [(story.rounds[: number + 1][-1], facts) for story, facts in told if story.rounds]
        passed = Counter(each.author for each, _ in reached if each.report.verdict == "faithful")
        texts = [(each.text, facts) for each, facts in reached]
        yield f"  - round {number}: {_scored(texts, setting)}; passed, by author: {dict(passed)}"
    yield f"  - delivered: {_scored([(story.text, facts) for story, facts in told], setting)}"
    if firsts:
        yield f"  - led by the first principal reason: {sum(firsts)} of {len(firsts)}"
    yield (
        f"  - authors: {dict(Counter(story.author for story in stories))}; sentences from the "
        f"table: {sum(len(s.from_table) for s in stories)}; "
        f"backbone failures: {failures}"
    )
    rounds = [each for story in stories for each in story.rounds]
    if wordings := [count for story in stories for count in story.wordings]:
        yield f"  - held sentences: {len(wordings)}, each one of {mean(wordings):.1f} true wordings"
    if setting.brief.design.startswith("coherent"):
        kept, refused = sum(r.edits_kept for r in rounds), sum(r.edits_refused for r in rounds)
        yield f"  - coherence edits: {kept} kept, {refused} refused"
    if setting.readers:
        yield f"  - readings used: {dict(Counter(n for r in rounds for n in r.report.readers))}"
    yield (
        f"  - seconds: median {median(seconds):.2f}, slowest {max(seconds):.2f}, "
        f"slowest first step {max(first_steps):.2f}"
    )


def _tell(
    folder: Path, record: Record, setting: Setting, backbone: Backbone | None, progress: Progress
) -> tuple[Story, Facts, str | None, str | None]:
    """With why the backbone dropped out, and the first principal reason, if there are such."""
    name, brief = record["dataset"], setting.brief
    if setting.from_drafts:  # A draft is held to the table that it was written from.
        decided = record["predicted_class"]
        turn = 1 if decided else -1
        rows = [row | {"shap_value": turn * row["shap_value"]} for row in record["shap_table"]]
        output = record["probability"] if decided else 1 - record["probability"]
        facts = _facts(name, rows, described(folder, name), CLASSES[name][decided], output, brief)
        brief = replace(brief, draft=record["narrative"])
        loop = Loop(facts, backbone, brief, progress, Limits(), setting.readers)
        return loop.run(), facts, loop.fallback, None
    table = _table(folder, name)
    row = table.case(table.ids.position(record["row_id"]), Budget(Limits(), progress))
    found = narrate(row, backbone, brief, setting.readers)
    assert found.story and found.predicted
    output = found.outputs[found.predicted]
    facts = _facts(name, found.table, table.descriptions, found.predicted, output, brief)
    first = found.principal.parts[0].feature if found.principal and found.principal.parts else None
    return found.story, facts, found.fallback, first


def _facts(
    name: str,
    rows: list[Record],
    meanings: dict[str, str],
    decided: str,
    output: float,
    brief: Brief,
) -> Facts:
    others = [each for each in CLASSES[name] if each != decided]
    return Facts(features_of(rows, meanings), brief.features, decided, others, decided, output)


def _scored(texts: Sequence[tuple[str, Facts]], setting: Setting) -> str:
    reports = [Evaluator(facts).check(text) for text, facts in texts]
    tables = [
        [{"feature": f.name, "shap_value": f.shap, "value": f.value} for f in facts.features]
        for _, facts in texts
    ]
    claims = (report.claims for report in reports)
    scores = accuracy(zip(claims, tables, strict=True), setting.brief.features)
    return f"{shown(scores)}, {dict(Counter(report.verdict for report in reports))}"


@cache
def _table(folder: Path, name: str) -> Table:
    from sklearn.ensemble import RandomForestClassifier

    place = folder / "tabular" / "narrative" / name
    train, test = (pd.read_csv(place / f"{part}.csv", index_col=0) for part in ("train", "test"))
    target = train.columns[-1]
    return Table(
        RandomForestClassifier(random_state=0).fit(train.drop(columns=target), train[target]),
        pd.concat([train, test]),
        target=target,
        descriptions=dict(pd.read_csv(place / "features.csv").to_numpy()),
        class_names=dict(enumerate(CLASSES[name])),
        limits=Limits(),
    )
