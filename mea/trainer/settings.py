"""What a run does. Slow imports stay out of here, since `mea train --help` reads it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from mea.backbones.adapters import Habits

NEW_TESTS, NEW_WARM_UP = 6, 100
_FOR_A_NEW_ADAPTER = {"tests": NEW_TESTS, "warm_up": NEW_WARM_UP}
_RATE_AFTER_A_WARM_UP = 5e-5  # At 2e-4, GRPO's few noisy groups undid some of what it had taught.


class Settings(BaseModel):
    """The defaults suit a small backbone on a CPU."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    schedule: Literal["hybrid", "sequential"] = Field(
        default="hybrid",
        description="mix tables, text and images in each step, or take them in turn",
    )
    reward: Literal["strict", "paper"] = Field(
        default="strict", description="which score is rewarded; the paper's lifts the image budget"
    )
    tests: int | None = Field(
        default=None,
        ge=0,
        le=7,
        description="candidate claims that the Actor may test; 0 is the paper's single turn "
        f"(default: the adapter's own, or {NEW_TESTS})",
    )
    warm_up: int | None = Field(
        default=None,
        ge=0,
        description="supervised steps before GRPO, which teach the brief prompts "
        f"(default: none for an adapter, or {NEW_WARM_UP})",
    )
    warm_up_questions: int = Field(default=9, gt=0, description="questions in each of those")
    warm_up_rate: float = Field(default=2e-3, gt=0, description="their highest learning rate")
    items: int = Field(default=100, gt=0, description="questions of each kind for each model")
    epochs: int = Field(default=3, gt=0, description="times through the questions")
    steps: int | None = Field(default=None, ge=0, description="of GRPO, in place of --epochs")
    questions: int = Field(default=4, gt=0, description="questions a step, over all processes")
    rollouts: int = Field(default=8, gt=1, description="episodes a question")
    rollouts_q1_q3: int | None = Field(
        default=None,
        gt=1,
        description="the same, where it differs for most_responsible and distinctive",
    )
    temperature: float = Field(default=1.0, gt=0, description="of sampling")
    rank: int = Field(default=32, gt=0, description="of the LoRA adapter")
    layers: float = Field(
        default=0.33,
        gt=0,
        le=1,
        description="the share of the layers that get it, from the last back",
    )
    learning_rate: float = Field(
        default=5e-4,
        gt=0,
        description=f"of GRPO; {_RATE_AFTER_A_WARM_UP} for an adapter that has had a warm-up",
    )
    updates: int = Field(default=1, gt=0, description="gradient steps on each step's episodes")
    clip: float = Field(
        default=0.2, gt=0, description="how far those may move a token's probability"
    )
    kl: float = Field(
        default=0.0, ge=0, description="weight of the pull towards the model as it began"
    )
    seed: int = Field(default=0, ge=0, description="of the questions, the adapter and the sampling")

    def starting_from(self, habits: Habits | None) -> "Settings":
        """With what was left open filled in, for an adapter of these habits or for a new one."""
        usual = {"tests": habits.tests, "warm_up": 0} if habits else _FOR_A_NEW_ADAPTER
        filled = self.model_copy(update={k: v for k, v in usual.items() if self.is_open(k)})
        if self.is_open("learning_rate") and (filled.warm_up or (habits and habits.brief)):
            return filled.model_copy(update={"learning_rate": _RATE_AFTER_A_WARM_UP})
        return filled

    def is_open(self, name: str) -> bool:
        """Whether neither the user nor a preset has chosen this setting."""
        return name not in self.model_fields_set or getattr(self, name) is None

    def rollouts_for(self, kind: str) -> int:
        more = self.rollouts_q1_q3 if kind in ("most_responsible", "distinctive") else None
        return more or self.rollouts


PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {},
    "gpu": {"questions": 16, "layers": 1, "learning_rate": 5e-5, "warm_up_rate": 2e-4},
    "paper": {
        "reward": "paper",
        "tests": 0,
        "warm_up": 0,
        "questions": 32,
        "rollouts": 4,
        "rollouts_q1_q3": 8,
        "layers": 1,
        "learning_rate": 1e-5,
    },
}
