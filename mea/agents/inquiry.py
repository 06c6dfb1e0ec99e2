"""What the Proposer, the Actor and the Critic all work from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mea.agents.prompts import prompt, quoted
from mea.backbones.protocol import Backbone, Brief, Schema
from mea.explainers.search.base import Search
from mea.inputs.case import Case, Parts
from mea.models.decision import Floats
from mea.models.value_target import ValueTarget


@dataclass(frozen=True)
class Inquiry:
    """One question about one input, put to a language model."""

    search: Search
    backbone: Backbone
    tests: int = 0
    """How many candidate claims the Actor may test."""
    guesses: str | None = None
    """If it is to choose among given answers and not to name parts, what those are about."""

    @property
    def job(self) -> str:
        """All that a brief prompt says of the question, so that it serves every kind and model."""
        if self.guesses:
            return f"guess {self.guesses}"
        aim = "most" if self.search.kind.seeks_effect else "least"
        return f"{'test' if self.tests else 'name'} {aim}"

    @property
    def case(self) -> Case:
        return self.search.case

    @property
    def question(self) -> str:
        case = self.case
        decided, rival = quoted(case.target.name), quoted(case.target.rival_name)
        return self.search.kind.question.format(noun=case.noun, decided=decided, rival=rival)

    @property
    def terms(self) -> dict[str, str]:
        """What the full prompts call the model, and what it gave."""
        if isinstance(self.case.target, ValueTarget):
            return {"model": "regressor", "decision": "prediction"}
        return {"model": "classifier", "decision": "decision"}

    @cached_property
    def unusual(self) -> Floats:
        """A preference among the parts that owes nothing to the model."""
        return self.search.preference(self.case.standing_out())

    def ask(
        self,
        file: str | Path,
        schema: Schema,
        cues: Mapping[str, str] | None = None,
        brief: Brief | None = None,
        claims: Mapping[str, Parts] | None = None,
        **values: object,
    ) -> dict[str, Any]:
        case = self.case
        filled = prompt(file, schema, question=self.question, **self.terms, **values)
        filled = replace(filled, cues=cues or {}, brief=brief, claims=claims or {})
        if self.backbone.sees:
            filled = replace(filled, image=case.preview.image)
        return self.backbone.reply(filled, case.budget.limits.llm_seconds, case.budget.progress)
