"""What a run does. Slow imports stay out of here, since `mea train --help` reads it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field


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
    items: int = Field(default=100, gt=0, description="questions of each kind for each model")
    epochs: int = Field(default=3, gt=0, description="times through the questions")
    steps: int | None = Field(default=None, gt=0, description="steps in all, in place of --epochs")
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
    learning_rate: float = Field(default=5e-4, gt=0, description="of Adam")
    updates: int = Field(default=1, gt=0, description="gradient steps on each step's episodes")
    clip: float = Field(
        default=0.2, gt=0, description="how far those may move a token's probability"
    )
    kl: float = Field(
        default=0.0, ge=0, description="weight of the pull towards the untrained model"
    )
    seed: int = Field(default=0, ge=0, description="of the questions, the adapter and the sampling")

    def rollouts_for(self, kind: str) -> int:
        more = self.rollouts_q1_q3 if kind in ("most_responsible", "distinctive") else None
        return more or self.rollouts


PRESETS: dict[str, dict[str, Any]] = {
    "cpu": {},
    "gpu": {"questions": 16, "layers": 1, "learning_rate": 5e-5},
    "paper": {
        "reward": "paper",
        "questions": 32,
        "rollouts": 4,
        "rollouts_q1_q3": 8,
        "layers": 1,
        "learning_rate": 1e-5,
    },
}
