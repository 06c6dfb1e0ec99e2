"""The evaluation as tables."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from mea.bench.items import KINDS, UNTRAINED
from mea.explainers.tools import TOOLS

_BASELINES = ["constant", "random", "blind"]
_HEAD = ["Items", "Before", "After", "Gain", "Constant", "Random", "Blind", "Best tool"]
_KEY = """\
Strict scores on held-out rows, with no search, as mean ± standard error. Before is the backbone \
with no adapter. Blind runs one tool and takes options from its short list without reading them."""


def report(items: Sequence[dict[str, Any]], trained_on: Collection[str]) -> str:
    """Markdown: first by kind of input, then by pair and kind of question."""
    scores = pd.DataFrame([{m: r["score"] for m, r in each["results"].items()} for each in items])
    labels = pd.DataFrame(items)
    number = labels.kind.map(lambda kind: f"Q{KINDS.index(kind) + 1} {kind}")
    seen = labels.pair.isin(trained_on).map({True: "trained on", False: "unseen"})
    taught = labels.kind.isin(UNTRAINED).map({True: "untrained kinds", False: "trained kinds"})
    return "\n\n".join(
        [
            _KEY,
            _table(scores, {"Input": labels.input, "Models": seen, "Questions": taught}),
            _table(scores, {"Model": labels.pair, "Question": number}),
            *_shortcuts(items),
        ]
    )


def _shortcuts(items: Sequence[dict[str, Any]]) -> Iterator[str]:
    planted = [each for each in items if "shortcut" in each["results"]["before"]]
    for pair in dict.fromkeys(each["pair"] for each in planted):
        own = [each["results"] for each in planted if each["pair"] == pair]
        before, after = (sum(each[m]["shortcut"] for each in own) for m in ("before", "after"))
        yield (
            f"In {pair}, the planted shortcut was the top driver of {len(own)} decisions. "
            f"It was named in {before} before, and in {after} after."
        )


def _table(scores: pd.DataFrame, by: dict[str, pd.Series]) -> str:
    rows = [[*by, *_HEAD], ["---"] * (len(by) + len(_HEAD))]
    for names, group in scores.groupby(list(by.values()), sort=False):
        # A tool that was not run on some of these items cannot be compared on them.
        tools = group.filter(list(TOOLS)).dropna(axis=1).mean()
        best = f"{_mean(group[tools.idxmax()])} ({tools.idxmax()})" if len(tools) else ""
        agents = _mean(group.before), _mean(group.after), _gain(group.before, group.after)
        rows.append(
            [*names, str(len(group)), *agents, *(_mean(group[b]) for b in _BASELINES), best]
        )
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _mean(values: pd.Series) -> str:
    return f"{values.mean():.3f}" + (f" ± {values.sem():.3f}" if len(values) > 1 else "")


def _gain(before: pd.Series, after: pd.Series) -> str:
    """The error is that of a ratio of paired means."""
    if not before.mean():
        return ""
    ratio = after.mean() / before.mean()
    error = (after - ratio * before).sem() / before.mean()
    return f"{ratio - 1:+.0%}" + (f" ± {error:.0%}" if len(before) > 1 else "")
