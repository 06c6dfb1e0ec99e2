"""Warm answers with a language model: the agents' own score beside the improved one, and
the time beside that with none."""

from collections.abc import Iterator
from pathlib import Path

from mea.agent import Agent
from mea.backbones.protocol import Backbone
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular
from mea.environment.measuring import peak_gigabytes, timed
from mea.results import Record

ITEMS = 10


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    return summary(_records(folder, items, backbone or "local"))


def _records(folder: Path, items: int, llm: str | Backbone) -> Iterator[Record]:
    for name in ("Adult", "German Credit", "Breast Cancer"):
        arguments = tabular(folder, name, "forest")
        agent, plain = Agent(**arguments, llm=llm), Agent(**arguments, llm="none")
        for each in agent, plain:
            each.explain("most_responsible", [items])
        for row in range(items):
            answer, seconds = timed(agent.explain, "most_responsible", [row])
            (finding,) = answer.findings
            assert finding.own_claim and finding.check and not finding.fallback
            yield {
                "pair": f"{name}, forest",
                "seconds": seconds,
                "seconds with none": timed(plain.explain, "most_responsible", [row])[1],
                "tests": finding.tests,
                "own score": finding.own_claim.check.score,
                "improved score": finding.check.score,
                "peak GB": peak_gigabytes(),
            }
