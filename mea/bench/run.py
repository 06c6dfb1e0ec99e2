"""Putting every item of one pair to every method."""

from collections.abc import Sequence
from dataclasses import dataclass

from tqdm.auto import tqdm

from mea.agent import Agent
from mea.backbones.protocol import Backbone, BackboneFailed
from mea.bench.folder import Folder, Result, Setup
from mea.bench.methods import methods_for
from mea.environment.items import build_items, usable_kinds
from mea.environment.planted import driven_case, is_named
from mea.environment.suite import PAIRS
from mea.errors import MeaError
from mea.inputs.fingerprint import fingerprints
from mea.progress import Progress


@dataclass(frozen=True)
class Plan:
    methods: Sequence[str]
    backbone: Backbone | None
    kinds: Sequence[str]
    """Empty for all that suit a pair."""
    items: int
    seed: int


def measure(pair: str, agent: Agent, plan: Plan, folder: Folder) -> None:
    """Add to `folder` the results that it lacks."""
    differs, shortcut = (PAIRS[pair].differs, PAIRS[pair].planted) if pair in PAIRS else ("", None)
    dataset = agent.dataset
    methods = methods_for(agent, plan.methods, plan.backbone)
    items = build_items(dataset, plan.kinds or usable_kinds(dataset), plan.items, seed=plan.seed)
    about = {"input_kind": dataset.input_kind, "items": plan.items, "seed": plan.seed}
    setup = Setup.model_validate(about | fingerprints(dataset) | {"differs": differs})
    if plan.backbone:
        try:  # Loading is no part of an answer's time.
            plan.backbone.wait_until_ready(Progress())
        except BackboneFailed as failure:
            raise MeaError(f"The language model cannot be used: {failure}.") from None
    folder.admit(pair, setup, plan.backbone.name if plan.backbone else None)
    done = {(each.item, each.method) for each in folder.results if each.pair == pair}
    for item in tqdm(items, pair, unit="item", smoothing=0):
        left = [m for m in methods if item.kind in m.kinds and (item.id, m.name) not in done]
        driven = driven_case(dataset, shortcut, item) if shortcut and left else None
        for method in left:
            score = method.score(item)
            result = Result(
                **dict(score), pair=pair, kind=item.kind, item=item.id, method=method.name
            )
            if shortcut and driven:
                result.names_shortcut = is_named(driven, shortcut, score.parts)
            folder.add(result)
