"""What the Proposer, the Actor and the Critic all work from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mea.agents.prompts import prompt, quoted
from mea.backbones.protocol import Backbone, Schema
from mea.explainers.kinds import Kind
from mea.models.case import Case


@dataclass(frozen=True)
class Inquiry:
    """One question about one input, put to a language model."""

    case: Case
    kind: Kind
    backbone: Backbone

    @property
    def question(self) -> str:
        case, names = self.case, self.case.classifier.names
        decided, rival = quoted(names[case.decided]), quoted(names[case.rival])
        return self.kind.question.format(noun=case.noun, decided=decided, rival=rival)

    def ask(self, file: str | Path, schema: Schema, **values: object) -> dict[str, Any]:
        budget = self.case.budget
        filled = prompt(file, schema, question=self.question, **values)
        return self.backbone.reply(filled, budget.limits.llm_seconds, budget.progress)
