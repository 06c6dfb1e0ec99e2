"""The stored form of an answer."""

import base64
import hashlib
import io
import platform
import re
import sys
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import distributions
from typing import Literal, Self

from PIL.Image import Image
from pydantic import BaseModel, ValidationError

from mea.agent import Agent
from mea.errors import MeaError
from mea.limits import Limits
from mea.results import Answer

SEED = 0  # of every sample and every random draw in MEA; it is not a setting
WORDING = 2  # Raise it when the same findings come to be put in other words.
# Those that can change a figure, and the modules that show them to be in use.
_PACKAGES = {
    **{name: name for name in ("mea", "numpy", "pandas", "scipy", "shap", "lime", "captum")},
    **{name: name for name in ("torch", "transformers", "xgboost", "lightgbm")},
    **{"xgboost-cpu": "xgboost", "scikit-learn": "sklearn", "pillow": "PIL"},
}


class SavedAnswer(BaseModel):
    version: Literal[1] = 1
    created: datetime
    question: str | None
    answer: Answer
    model: str
    llm: str
    fingerprints: dict[str, str]
    seed: int
    limits: Limits
    versions: dict[str, str]
    wording: int = 1
    image: str | None = None
    """The uploaded picture that the answer is about, as a PNG in base 64."""

    @classmethod
    def of(
        cls, agent: Agent, answer: Answer, question: str | None, fingerprints: dict[str, str]
    ) -> Self:
        return cls(
            created=datetime.now(UTC).replace(microsecond=0),
            question=question,
            answer=answer,
            model=agent.dataset.classifier.adapter.name,
            llm=agent.pipeline.backbone.name if agent.pipeline.backbone else "none",
            fingerprints=fingerprints,
            seed=SEED,
            wording=WORDING,
            limits=agent.dataset.limits,
            versions={
                n: v for n, v in installed().items() if _PACKAGES.get(n, "sys") in sys.modules
            },
        )

    @classmethod
    def read(cls, content: bytes, name: str) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            if error.errors()[0]["loc"] == ("version",):
                raise MeaError(f"{name} was saved by a newer MEA. Upgrade this one.") from None
            raise MeaError(
                f"{name} is damaged, or is not a saved answer. Save one with --save, or from the "
                "chat."
            ) from None

    def file_name(self, suffix: str) -> str:
        """Such as why-was-row-12-declined-2026-03-01-9f86d0.html. It is ASCII, for a header."""
        asked = self.question or ""
        words = re.findall(r"[a-z0-9]+", asked.lower()) or ["answer"]
        # Follow-ups such as "Why?" are worded alike.
        digest = hashlib.sha256(f"{self.created}{asked}{self.answer.text}".encode()).hexdigest()
        return f"{'-'.join(words[:8])[:60]}-{self.created:%Y-%m-%d}-{digest[:6]}{suffix}"

    def attach(self, image: Image) -> None:
        image.save(file := io.BytesIO(), "PNG")
        self.image = base64.b64encode(file.getvalue()).decode()

    @property
    def png(self) -> bytes | None:
        return None if self.image is None else base64.b64decode(self.image)


@cache
def installed() -> dict[str, str]:
    found = {name: each.version for name in _PACKAGES for each in distributions(name=name)}
    return {"python": platform.python_version(), **found}
