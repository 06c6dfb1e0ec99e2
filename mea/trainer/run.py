"""A whole run: train, save, resume and evaluate."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from tqdm import tqdm

from mea.backbones.adapters import base_and_adapter
from mea.backbones.weights import Weights
from mea.environment.items import UNTRAINED, Split
from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.inputs.fingerprint import fingerprints
from mea.models.network import best_device
from mea.trainer.evaluation import evaluate, report
from mea.trainer.folder import EPISODES, EVALUATION, METRICS, QUESTIONS, VERSION, WARM_UP, Folder
from mea.trainer.learner import Learner
from mea.trainer.policy import Diverged, Policy
from mea.trainer.questions import Found, Question, Schedule, find, questions_in
from mea.trainer.records import episode_records, plot, step_record
from mea.trainer.settings import Settings
from mea.trainer.warm_up import warm_up

_SECONDS_BETWEEN_SAVES = 60
_SIDE_BY_SIDE = 16  # questions that a process evaluates together


@dataclass(frozen=True)
class Run:
    """Every process carries it out, and the main one alone writes to the folder."""

    backbone: str
    """A transformers model, or the folder of an adapter to go on from."""
    datasets: Mapping[str, Dataset]
    held_out: Mapping[str, Dataset]
    """Evaluated, and never trained on."""
    kinds: Sequence[str]
    settings: Settings
    folder: Folder
    minutes: float = math.inf
    test_items: int = 0

    def carry_out(self) -> str | None:
        """What to tell the user, in the main process."""
        identity, folder = self._identity(), self.folder
        with folder.held(identity) if self._is_main else nullcontext():
            found = self._find(self.datasets, self._trained_kinds, "train")
            schedule = self._schedule(questions_in(found, self.datasets))
            learner = Learner(self._policy(), self.settings, self._accelerator)
            step = folder.restore(learner)
            self._accelerator.wait_for_everyone()
            if self._is_main:
                folder.begin(identity)
                folder.forget_after(step)
                self._keep(found)
                if not step:
                    folder.save(learner, step)
            step = self._train(learner, schedule, step)
            tables = self._evaluate(learner.policy, step) if self.test_items else ""
        self._accelerator.end_training()
        told = f"Trained for {step} of {self._warm_up + schedule.steps} steps."
        if step < self._warm_up + schedule.steps:
            told += " The same command goes on from here."
        told += f" To use it, add --llm {folder.path} to mea chat or any other command."
        return f"{tables}\n\n{told}".lstrip() if self._is_main else None

    @cached_property
    def _accelerator(self) -> Accelerator:
        return Accelerator(cpu=best_device() == "cpu")

    @cached_property
    def _is_main(self) -> bool:
        return self._accelerator.is_main_process

    @property
    def _warm_up(self) -> int:
        return self.settings.warm_up or 0

    @property
    def _trained_kinds(self) -> list[str]:
        return [kind for kind in self.kinds if kind not in UNTRAINED]

    def _identity(self) -> dict[str, Any]:
        """What must stay the same for a run to go on. A hybrid one may be made longer."""
        base, adapter = base_and_adapter(self.backbone)
        free = {"steps", "epochs"} if self.settings.schedule == "hybrid" else set()
        if not self._warm_up:
            free |= {"warm_up_questions", "warm_up_rate"}
        return {
            "backbone": "local" if self.backbone == "local" else adapter or base,
            **self.settings.model_dump(exclude=free),
            "data": [[name, fingerprints(dataset)] for name, dataset in self.datasets.items()],
            "kinds": self._trained_kinds,
        }

    def _find(
        self, datasets: Mapping[str, Dataset], kinds: Sequence[str], split: Split
    ) -> list[Found]:
        """By the main process, for all. Every run is tested on the same questions."""
        settings, found = self.settings, []
        count, seed = (settings.items, settings.seed) if split == "train" else (self.test_items, 0)
        if self._is_main:
            found = find(datasets, kinds, count, split, seed, self.folder.lines(QUESTIONS))
        return gather_object(found)

    def _keep(self, found: list[Found]) -> None:
        known = self.folder.lines(QUESTIONS)
        new = [{"version": VERSION, **each} for each in found if each not in known]
        self.folder.write_lines(QUESTIONS, known + new)

    def _schedule(self, questions: Sequence[Question]) -> Schedule:
        if not questions:
            raise MeaError(
                f"There is no question to train on. Give more rows, or other --kinds: "
                f"{', '.join(UNTRAINED)} are only ever evaluated."
            )
        return Schedule(questions, self.settings)

    def _policy(self) -> Policy:
        accelerator = self._accelerator
        spread = accelerator.num_processes == 1 and torch.cuda.device_count() > 1
        device = "cpu" if accelerator.device.type == "cpu" else str(accelerator.device)
        try:
            weights = Weights(self.backbone, device, spread)
        except (OSError, ValueError) as error:
            raise MeaError(
                f"{self.backbone} could not be loaded as a transformers language model. Give a "
                f"hub name or a folder: a served model cannot be trained. ({cause(error)})"
            ) from error
        return Policy(weights, self.settings)

    def _train(self, learner: Learner, schedule: Schedule, step: int) -> int:
        """Steps are counted through both stages."""
        last = self._warm_up + schedule.steps
        saved, is_over = step, step >= last or not self.minutes
        start = saved_at = time.monotonic()
        hidden = is_over or not self._is_main
        with tqdm(desc="Training", total=last, initial=step, disable=hidden) as bar:
            while not is_over:
                try:
                    if step < self._warm_up:
                        record = self._warm_up_step(learner, schedule, step)
                    else:
                        record = self._step(learner, schedule, step)
                except Diverged as error:
                    raise MeaError(
                        f"Training stopped in step {step + 1}, since {error}. {self.folder.path} "
                        f"keeps the adapter of step {saved}. Start a run with a lower "
                        "--learning-rate."
                    ) from None
                step, now = step + 1, time.monotonic()
                # Before a step that would overrun, and all processes at the same one.
                is_late = any(gather_object([now + record["seconds"] > start + 60 * self.minutes]))
                is_over = is_late or step >= last
                shown = "reward" if "reward" in record else "loss"
                bar.set_postfix({shown: f"{record[shown]:.3f}"}, refresh=False)
                bar.update()
                if self._is_main and (is_over or now - saved_at > _SECONDS_BETWEEN_SAVES):
                    saved, saved_at = step, now
                    self.folder.save(learner, step)
                    if metrics := self.folder.lines(METRICS):
                        with self.folder.replacing() as staged:
                            plot(metrics, staged / "reward.png")
        return step

    def _warm_up_step(self, learner: Learner, schedule: Schedule, step: int) -> dict[str, Any]:
        began = time.monotonic()
        figures = warm_up(learner, schedule.warm_up_batch(step), step, self.settings)
        seconds = time.monotonic() - began
        record = {"version": VERSION, "step": step + 1, **figures, "seconds": seconds}
        if self._is_main:
            self.folder.append(WARM_UP, [record])
        return record

    def _step(self, learner: Learner, schedule: Schedule, step: int) -> dict[str, Any]:
        began = time.monotonic()
        groups = learner.sample(schedule.batch(step - self._warm_up), step)
        update = learner.learn(groups)
        episodes = gather_object(episode_records(groups, step + 1))
        seconds = time.monotonic() - began
        record = step_record(episodes, self.settings.questions, **update, seconds=seconds)
        if self._is_main:
            self.folder.append(EPISODES, episodes)
            self.folder.append(METRICS, [record])
        return record

    def _evaluate(self, policy: Policy, step: int) -> str:
        """Results are written as they come, so that this can be resumed too."""
        accelerator, folder = self._accelerator, self.folder
        earlier = gather_object(folder.lines(EVALUATION) if self._is_main else [])
        known = {(each["pair"], each["item"]): each for each in earlier if each["step"] == step}
        own = slice(accelerator.process_index, None, accelerator.num_processes)
        size, items = _SIDE_BY_SIDE * accelerator.num_processes, []
        for name, dataset in {**self.datasets, **self.held_out}.items():
            found = self._find({name: dataset}, self.kinds, "test")
            if self._is_main:
                self._keep(found)
            questions = questions_in(found, {name: dataset})
            left = [each for each in questions if (name, each.item.id) not in known]
            starts = range(0, len(left), size)
            for start in tqdm(starts, f"Evaluating {name}", disable=not (left and self._is_main)):
                results = gather_object(evaluate(policy, left[start : start + size][own]))
                results = [{"version": VERSION, "step": step, **each} for each in results]
                known |= {(name, each["item"]): each for each in results}
                if self._is_main:
                    folder.append(EVALUATION, results)
            items += [known[name, each.item.id] for each in questions]
        if not self._is_main or not items:
            return ""
        tables = report(items, self.datasets.keys())
        folder.write("evaluation.md", f"# After {step} steps\n\n{tables}\n")
        return tables
