"""What is written down about each step."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from mea.environment.rewards import steps_taken, tests_made
from mea.trainer.folder import VERSION
from mea.trainer.learner import Group
from mea.trainer.objective import advantages

Record = dict[str, Any]

_AVERAGED = ("reward", "tools", "tasks", "tests")
_SMOOTHED = 0.1  # the share of the run that a point of a curve averages


def episode_records(groups: Sequence[Group], step: int) -> list[Record]:
    records = []
    for group in groups:
        question, values = group.question, advantages(group.rewards)
        for episode, reward, value in zip(group.episodes, group.rewards, values, strict=True):
            tools, tasks = steps_taken(episode.finding) if episode.finding else (0, 0)
            records.append(
                {
                    "version": VERSION,
                    "step": step,
                    "pair": question.name,
                    "input": question.dataset.input_kind,
                    "kind": question.item.kind,
                    "rows": [str(row) for row in question.item.request.row_ids],
                    "replies": [turn.text for turn in episode.turns],
                    "reward": reward,
                    "advantage": value,
                    "skipped": 0 if values.any() else 1 / len(values),
                    "tools": tools,
                    "tasks": tasks,
                    "tests": tests_made(episode.finding) if episode.finding else 0,
                    "entropies": [round(c.entropy, 3) for t in episode.turns for c in t.choices],
                    "failure": episode.failure,
                }
            )
    return records


def step_record(episodes: Sequence[Record], questions: int, **also: float) -> Record:
    return {
        "version": VERSION,
        "step": episodes[0]["step"],
        "episodes": len(episodes),
        **{name: fmean(each[name] for each in episodes) for name in _AVERAGED},
        "reward_by_kind": _means((each["kind"], each["reward"]) for each in episodes),
        "reward_by_input": _means((each["input"], each["reward"]) for each in episodes),
        "entropy": fmean([value for each in episodes for value in each["entropies"]] or [0]),
        "skipped": round(sum(each["skipped"] for each in episodes) / questions, 6),
        "failed": fmean(each["failure"] is not None for each in episodes),
        **also,
    }


def plot(steps: Sequence[Record], file: Path) -> None:
    """The reward, overall and by kind."""
    import pandas as pd
    from matplotlib.figure import Figure

    rewards = pd.DataFrame(
        [{"all": each["reward"], **each["reward_by_kind"]} for each in steps],
        index=[each["step"] for each in steps],
    )
    window = max(1, round(_SMOOTHED * len(steps)))
    smooth = rewards.rolling(window, min_periods=1, center=True).mean()
    figure = Figure(figsize=(9, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(rewards["all"], ".", color="0.7", label="each step")
    for kind, curve in smooth.items():
        style = {"color": "black", "linewidth": 2.5} if kind == "all" else {"linewidth": 1}
        axes.plot(curve.dropna(), label=kind, **style)
    axes.set(xlabel="Step", ylabel=f"Reward, mean of {window} steps", ylim=(0, 1.02))
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(file, dpi=120)


def _means(values: Iterable[tuple[str, float]]) -> dict[str, float]:
    grouped = defaultdict(list)
    for name, value in values:
        grouped[name].append(value)
    return {name: fmean(each) for name, each in grouped.items()}
