"""The path of a "why": propose, act, check, improve. Every way of using MEA comes through here."""

from contextlib import suppress
from dataclasses import dataclass, replace

from mea.agents import actor, steps
from mea.agents.critic import reflect
from mea.agents.inquiry import Inquiry
from mea.agents.proposer import Plan, propose
from mea.agents.sentence import write_sentence
from mea.agents.tasks import Observation
from mea.agents.testing import MOST_TESTS, tested_claim
from mea.backbones.protocol import Backbone, BackboneFailed
from mea.explainers.search.base import Search
from mea.explainers.tools import Attribution, usable_tools
from mea.inputs.case import Case, Parts
from mea.models.budget import BudgetSpent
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
    tests: int = 0


@dataclass(frozen=True)
class Chosen:
    answer: int
    source: Source
    plan: Plan
    fallback: str | None = None


@dataclass(frozen=True)
class ExplanationPipeline:
    backbone: Backbone | None
    strategy: Strategy | None = None
    critic: bool = False
    improve: bool = True
    finds_principal: bool = True
    """The benchmark and the trainer score only the paper's claim, and can do without."""
    tests: int | None = None
    """How many candidate claims the Actor may test. By default, as many as it was trained to."""

    def find(self, search: Search) -> Finding:
        """`search` holds the input and the kind of question, and checks claims about them."""
        case, fallback = search.case, None
        try:
            own = self._by_agents(search) if self.backbone else self._by_tool(search)
        except BackboneFailed as failure:
            fallback, own = self.excuse(failure), self._by_tool(search)
        source, parts, claim = own.source, own.parts, own.claim
        if self.improve:
            source, parts, claim = self._improved(search, own)
        search.settle(parts)
        try:
            with case.budget.up_to(1):
                ties = search.ties(parts)
        except BudgetSpent:
            ties = []
        return case.finding(
            search.kind.name,
            weights=own.attributions[0].weights if own.attributions else None,
            **dict(claim),
            source=source,
            own_claim=own.claim,
            strategy=own.plan.strategy,
            tools=[each.tool for each in own.attributions],
            tasks=own.plan.tasks,
            tests=own.tests,
            ties=ties,
            fallback=fallback,
        )

    def word(self, search: Search, finding: Finding) -> str | None:
        """The first sentence for principal reasons, if a capable language model gets it right."""
        if not self.backbone or not self.backbone.writes or finding.fallback:
            return None
        return write_sentence(Inquiry(search, self.backbone), finding)

    def choose(self, search: Search, question: actor.MultipleChoice) -> Chosen:
        """Answer the search's question by choosing. With no evidence, the first answer is taken."""
        fallback = None
        if self.backbone:
            inquiry = Inquiry(search, self.backbone, guesses=question.about)
            try:
                self.backbone.wait_until_ready(search.case.budget.progress)
                plan, attributions, observations = self._investigate(inquiry)
                answer = actor.choose(inquiry, question, attributions, observations)
                return Chosen(
                    answer, "agent", replace(plan, tools=tuple(a.tool for a in attributions))
                )
            except BackboneFailed as failure:
                fallback = self.excuse(failure)
        attributions = self.attribute(search.case)
        answer = int(question.support(attributions[0]).argmax()) if attributions else 0
        return Chosen(answer, "tool", Plan(tools=tuple(a.tool for a in attributions)), fallback)

    def excuse(self, failure: BackboneFailed) -> str:
        assert self.backbone is not None
        return f"The language model ({self.backbone.name}) was not used: {failure}."

    def _by_agents(self, search: Search) -> Attempt:
        assert self.backbone is not None
        case = search.case
        self.backbone.wait_until_ready(case.budget.progress)
        tests = self.backbone.tests if self.tests is None else self.tests
        inquiry = Inquiry(search, self.backbone, min(tests, MOST_TESTS))
        attempts = [self._attempt(inquiry)]
        if self.critic:
            with case.budget.progress.step("Critic") as step:
                feedback = reflect(inquiry, attempts[0].plan, attempts[0].claim)
                step.output = "Advised both agents, who now try again."
            with suppress(BudgetSpent), case.budget.up_to(_SEARCH_SHARE):  # the first one stands
                attempts.append(self._attempt(inquiry, *feedback))
        return max(attempts, key=lambda attempt: attempt.claim.check.score)

    def _investigate(
        self, inquiry: Inquiry, feedback: str = ""
    ) -> tuple[Plan, list[Attribution], list[Observation]]:
        with inquiry.case.budget.progress.step("Proposer") as step:
            plan = propose(inquiry, self.strategy, feedback)
            step.output = f"Strategy: {plan.strategy}, with {listing(plan.tools + plan.tasks)}."
        return plan, actor.run_tools(inquiry.case, plan.tools), actor.run_tasks(inquiry, plan.tasks)

    def _attempt(self, inquiry: Inquiry, for_proposer: str = "", for_actor: str = "") -> Attempt:
        case, progress = inquiry.case, inquiry.case.budget.progress
        plan, attributions, observations = self._investigate(inquiry, for_proposer)
        with progress.step("Actor") as step:
            if inquiry.tests:
                parts, tests = tested_claim(inquiry, attributions, observations, for_actor)
            else:
                parts, tests = actor.claim(inquiry, attributions, observations, for_actor), 0
            step.output = steps.claimed(case, parts, tests)
        claim = self._checked(inquiry.search, parts, "Actor")
        return Attempt("agent", plan, attributions, parts, claim, tests)

    def attribute(self, case: Case) -> list[Attribution]:
        """The evidence where there is no language model. Baselines bring their own."""
        for tool in usable_tools(case)[:2]:  # the cheapest, or the next if that fails
            if attributions := actor.run_tools(case, [tool.name]):
                return attributions
        return []

    def _by_tool(self, search: Search) -> Attempt:
        case, attributions = search.case, self.attribute(search.case)
        weights = attributions[0].weights if attributions else case.standing_out()
        parts = case.claims.pick(search.preference(weights), full=not search.kind.seeks_effect)
        claim = self._checked(search, parts, "Tool")
        plan = Plan(tools=tuple(each.tool for each in attributions))
        return Attempt("tool", plan, attributions, parts, claim)

    def _checked(self, search: Search, parts: Parts, author: str) -> Claim:
        with search.case.budget.progress.step("Check") as step:
            claim = search.check(parts, detailed=self.critic or not self.improve)
            step.output = steps.claims(**{author: claim})
        return claim

    def _improved(self, search: Search, own: Attempt) -> tuple[Source, Parts, Claim]:
        case, budget = search.case, search.case.budget
        hints = [search.preference(each.weights) for each in own.attributions]
        picks = [case.claims.pick(hint, full=not search.kind.seeks_effect) for hint in hints]
        source, parts, claim = own.source, own.parts, own.claim
        with budget.progress.step("Search") as step:
            # Wherever the budget ends the search, its best claim so far is valid.
            with suppress(BudgetSpent), budget.up_to(_SEARCH_SHARE):
                search.run([own.parts, *picks], hints)
            # Without the budget to check a better claim, the last checked one is kept.
            with suppress(BudgetSpent), budget.up_to(1):
                found = search.check(search.best, detailed=not case.classifier.is_expensive)
                if {*search.best} == {*own.parts}:
                    parts, claim = search.best, found
                elif found.check.score > own.claim.check.score or not _stands(search, own.parts):
                    source = "tool" if any({*search.best} == {*p} for p in picks) else "search"
                    parts, claim = search.best, found
                author = "Actor" if own.source == "agent" else "Tool"
                kept = author if {*parts} == {*own.parts} else "search"
                step.output = steps.claims(**{author: own.claim, "Search": found})
                step.output += f"\n\nKept the {kept}'s claim."
                claim = search.check(parts)
        return source, parts, claim


def _stands(search: Search, parts: Parts) -> bool:
    """With no budget left to look into it, a claim that scored higher is kept."""
    try:
        with search.case.budget.up_to(_SEARCH_SHARE):
            return search.accepts(parts)
    except BudgetSpent:
        return True
