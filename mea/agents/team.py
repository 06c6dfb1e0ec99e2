"""The path of a "why": propose, act, check, improve. Every way of using MEA comes through here."""

from dataclasses import dataclass

from mea.agents import actor, steps
from mea.agents.critic import reflect
from mea.agents.inquiry import Inquiry
from mea.agents.proposer import Plan, propose
from mea.agents.sentence import write_sentence
from mea.agents.tasks import unusual_first
from mea.backbones.protocol import Backbone, BackboneFailed
from mea.explainers.check import check, find_ties
from mea.explainers.kinds import Kind
from mea.explainers.search import Search
from mea.explainers.tools import Attribution, usable_tools
from mea.models.case import Case, Parts
from mea.results import Claim, Finding, Source, Strategy
from mea.words import listing

_SEARCH_SHARE = 0.72  # of the budget, so that the last check can be paid for


@dataclass(frozen=True)
class Attempt:
    source: Source
    plan: Plan
    attributions: list[Attribution]
    parts: Parts
    claim: Claim


@dataclass(frozen=True)
class Team:
    backbone: Backbone | None
    strategy: Strategy | None = None
    critic: bool = False
    improve: bool = True

    def find(self, case: Case, kind: Kind) -> Finding:
        fallback = None
        try:
            own = self._by_agents(case, kind) if self.backbone else self._by_tool(case, kind)
        except BackboneFailed as failure:
            fallback, own = self.excuse(failure), self._by_tool(case, kind)
        source, parts, claim = own.source, own.parts, own.claim
        if self.improve:
            source, parts, claim = self._improved(case, kind, own)
        ties: list[list[str]] = []
        if kind.seeks_effect:
            with case.budget.up_to(1):
                ties = find_ties(case, kind, parts)
        finding = case.finding(
            kind.name,
            parts=claim.parts,
            check=claim.check,
            source=source,
            own_claim=own.claim,
            strategy=own.plan.strategy,
            tools=[each.tool for each in own.attributions],
            tasks=own.plan.tasks,
            ties=ties,
            fallback=fallback,
        )
        if self.backbone and self.backbone.writes and not fallback:
            finding.sentence = write_sentence(Inquiry(case, kind, self.backbone), finding)
        return finding

    def excuse(self, failure: BackboneFailed) -> str:
        assert self.backbone is not None
        return f"The language model ({self.backbone.name}) was not used: {failure}."

    def _by_agents(self, case: Case, kind: Kind) -> Attempt:
        assert self.backbone is not None
        self.backbone.wait_until_ready(case.budget.progress)
        inquiry = Inquiry(case, kind, self.backbone)
        attempts = [self._attempt(inquiry)]
        if self.critic:
            with case.budget.progress.step("Critic") as step:
                feedback = reflect(inquiry, attempts[0].plan, attempts[0].claim)
                step.output = "Advised both agents, who now try again."
            with case.budget.up_to(_SEARCH_SHARE):
                attempts.append(self._attempt(inquiry, *feedback))
        return max(attempts, key=lambda attempt: attempt.claim.check.score)

    def _attempt(self, inquiry: Inquiry, for_proposer: str = "", for_actor: str = "") -> Attempt:
        case, progress = inquiry.case, inquiry.case.budget.progress
        with progress.step("Proposer") as step:
            plan = propose(inquiry, self.strategy, for_proposer)
            step.output = f"Strategy: {plan.strategy}, with {listing(plan.tools + plan.tasks)}."
        attributions = actor.run_tools(case, plan.tools)
        observations = actor.run_tasks(inquiry, plan.tasks)
        with progress.step("Actor") as step:
            parts = actor.claim(inquiry, attributions, observations, for_actor)
            step.output = f"Claims, not yet checked: {steps.names(case, parts)}."
        claim = _checked(case, inquiry.kind, parts, "Actor")
        return Attempt("agent", plan, attributions, parts, claim)

    def _by_tool(self, case: Case, kind: Kind) -> Attempt:
        plan = Plan(tools=(usable_tools(case)[0].name,))
        attributions = actor.run_tools(case, plan.tools)
        ranking = kind.rank(case, attributions[0].weights) if attributions else unusual_first(case)
        parts = ranking[: case.most_parts]
        return Attempt("tool", plan, attributions, parts, _checked(case, kind, parts, "Tool"))

    def _improved(self, case: Case, kind: Kind, own: Attempt) -> tuple[Source, Parts, Claim]:
        picks = [kind.rank(case, each.weights)[: case.most_parts] for each in own.attributions]
        search = Search(case, kind, [own.parts, *picks])
        best = own.source, own.parts, own.claim
        with case.budget.progress.step("Search") as step:
            stands = True
            with case.budget.up_to(_SEARCH_SHARE):
                search.run()
                stands = search.accepts(own.parts)
            with case.budget.up_to(1):
                claim = check(case, kind, search.best)
                same = {*search.best} == {*own.parts}
                if not same and (not stands or claim.check.score > own.claim.check.score):
                    by_tool = any({*search.best} == {*pick} for pick in picks)
                    best = "tool" if by_tool else "search", search.best, claim
                author = "Actor" if own.source == "agent" else "Tool"
                step.output = steps.claims(**{author: own.claim, "Search": claim})
                step.output += f"\n\nKept the {'search' if best[2] is claim else author}'s claim."
        return best


def _checked(case: Case, kind: Kind, parts: Parts, author: str) -> Claim:
    with case.budget.progress.step("Check") as step:
        claim = check(case, kind, parts)
        step.output = steps.claims(**{author: claim})
    return claim
