"""Testing a claim against the classifier."""

from dataclasses import replace
from itertools import compress

import numpy as np

from mea.explainers.kinds import Kind
from mea.explainers.usage import usage
from mea.inputs.case import Baseline, Case, Masks, Parts
from mea.metrics import faithfulness
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats
from mea.results import Check, Claim, Verdict

_RANDOM_CLAIMS = 16
_RANDOM_DRAWS = 24
_ABOVE_RANDOM = 1.1  # any claim is a hair above the random ones half of the time
_OFTEN = 0.05  # a column that flips the row for this share of its values is not idle at all
_TIE = 0.1  # effects within this share of each other are not ranked


def check(case: Case, kind: Kind, parts: Parts, detailed: bool = True) -> Claim:
    """Mask the parts together and piece by piece, and say what became of the claim."""
    baselines, pieces, watched = case.baselines.check, case.pieces(parts), kind.watched(case)
    alone = _tried_alone(case, kind, parts, pieces if detailed else [])
    masks = case.masks([parts, *alone])
    by_chance = _random_claims(case, parts) if kind.seeks_effect else None
    if by_chance:
        case.fetch((masks, baselines), by_chance)
    runs = case.run(masks, baselines)
    # A mask that leaves the input as it was is no evidence, for or against.
    altered = np.array([case.alters(masks, baseline) for baseline in baselines])
    counts = altered[:, 0]
    scores = np.array([kind.score(case, run) for run in runs])
    changes = np.array([kind.change(case, run) for run in runs])
    flips = np.array([kind.flips(case, run)[0] for run in runs])

    random = None
    verdict: Verdict
    if not counts.any() or not case.claims.allows(parts):
        score, verdict = 0.0, "not found"
    elif by_chance:
        score = float(faithfulness.strict(scores[:, 0], counts))
        chance, outputs = _at_random(case, kind, *by_chance)
        random = None if outputs is None else float(outputs[counts].mean())
        verdict = judge_effect(case, kind, changes[counts, 0], chance[counts], flips[counts])
    elif not case.claims.is_full(parts):  # One idle part is always easy to find.
        score, verdict = 0.0, "not found"
    else:
        score = float(faithfulness.strict(scores.min(1), counts))
        verdict = _judge_stillness(case, parts, changes[counts].max(), flips.any())

    effects = _effects(case, kind, runs, altered)
    measured = dict(zip([parts, *alone], effects.tolist(), strict=True))
    if len(pieces) == 1:
        measured[pieces[0]] = float(effects[0])
    named = [case.describe(p).model_copy(update={"effect": measured.get(p)}) for p in pieces]
    after = [float(watched.value(run[0]).mean()) for run in runs]
    names = [baseline.mask for baseline in baselines]
    sign = -1 if kind.seeks_effect else 1
    return Claim(
        parts=sorted(named, key=lambda part: (part.effect is None, sign * (part.effect or 0))),
        check=Check(
            before=float(watched.value(case.before)),
            after=after[0],
            after_second=after[1] if len(after) > 1 else None,
            effect=effects[0],
            rests_on=list(compress(names, counts)),
            flips=list(compress(names, flips)),
            random=random,
            score=score,
            paper_score=scores[0, 0] if case.claims.allows(parts) else 0,
            verdict=verdict,
        ),
    )


def _tried_alone(case: Case, kind: Kind, parts: Parts, pieces: list[Parts]) -> list[Parts]:
    """As many pieces as can be afforded. Parts said not to matter are all tried, if in bundles."""
    most, most_bundles = case.most_alone
    if kind.seeks_effect:
        return pieces[:most]
    bundles = np.array_split(parts, min(len(parts), most_bundles))
    return [*pieces[:most], *(tuple(bundle.tolist()) for bundle in bundles)]


def find_ties(case: Case, kind: Kind, parts: Parts) -> list[list[str]]:
    """Parts, named or not, that are level with the claim's strongest or with its weakest."""
    others = np.argsort(-kind.merit(case, case.singles, case.baselines.search), kind="stable")
    field = [*parts, *[part for part in others.tolist() if part not in parts][:2]]
    masks = case.singles[field]
    altered = np.array([case.alters(masks, baseline) for baseline in case.baselines.check])
    effects = _effects(case, kind, case.run(masks, case.baselines.check), altered)
    order = np.argsort(-effects, kind="stable")
    best, worst = effects[: len(parts)].max(), effects[: len(parts)].min()
    at_top, at_cut = (
        [index for index in order if effect > 0 and abs(effects[index] - effect) <= _TIE * effect]
        for effect in (best, worst)
    )
    ties = [at_top] if len(at_top) > 1 else []
    if worst >= best / 4 and max(at_cut, default=0) >= len(parts) and not {*at_cut} & {*at_top}:
        ties.append(at_cut)
    return [[case.parts[field[index]].label for index in tie] for tie in ties]


def _effects(case: Case, kind: Kind, runs: list[Floats], altered: np.ndarray) -> Floats:
    effects = np.array([kind.effect(case, run) for run in runs])
    return (effects * altered).sum(0) / np.maximum(altered.sum(0), 1)


def _random_claims(case: Case, parts: Parts) -> tuple[Masks, list[Baseline]]:
    baselines = [
        replace(baseline, draws=baseline.draws[:_RANDOM_DRAWS]) for baseline in case.baselines.check
    ]
    calls_each = sum(len(baseline.draws) for baseline in baselines)
    count = int(np.clip(case.effort // (12 * calls_each), 3, _RANDOM_CLAIMS))
    return case.masks(case.claims.at_random(parts, count)), baselines


def _at_random(
    case: Case, kind: Kind, masks: Masks, baselines: list[Baseline]
) -> tuple[Floats, Floats | None]:
    """For each mask, the mean change and the mean output when random parts are hidden."""
    if not len(masks):
        return np.zeros(len(baselines)), None
    runs = case.run(masks, baselines)
    changes = [kind.change(case, run).mean() for run in runs]
    return np.array(changes), np.array([kind.watched(case).value(run).mean() for run in runs])


def judge_effect(
    case: Case, kind: Kind, changes: Floats, chance: Floats, flips: np.ndarray
) -> Verdict:
    real = kind.is_real(case, changes) | (flips & ~case.target.is_noise(changes))
    if (real & (changes > _ABOVE_RANDOM * chance)).all():
        return "confirmed"
    return "weak" if real.any() else "not found"


def _judge_stillness(case: Case, parts: Parts, swing: Floats, flips: np.bool_) -> Verdict:
    if case.target.is_real(swing / 3):
        return "not found"
    try:
        with case.budget.up_to(1):
            uses = usage(case, parts)
    except BudgetSpent:
        return "weak"
    if any(each.flips >= _OFTEN for each in uses):
        return "not found"
    matters = case.target.is_real(swing) or flips or any(each.matters for each in uses)
    return "weak" if matters else "confirmed"
