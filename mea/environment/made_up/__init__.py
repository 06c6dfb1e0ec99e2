"""Seeded tables, texts and pictures, each with a small model. The shipped adapter learns on these.

They owe nothing to the benchmark's data, so the whole suite is an unseen test of that adapter.
"""

from collections.abc import Iterator

from mea.agent import Agent
from mea.environment.made_up import images, tables, texts

_MAKERS = {"table": (tables.pair, 15), "text": (texts.pair, 6), "image": (images.pair, 4)}


def made_up_pairs() -> Iterator[tuple[str, Agent]]:
    for name, (pair, count) in _MAKERS.items():
        for seed in range(count):
            yield f"{name}-{seed}", Agent(**pair(seed), target="label", llm="none")
