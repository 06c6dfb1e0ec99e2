"""A run's folder. Each file is replaced whole, so a kill at any moment leaves a usable run."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from mea.backbones.adapters import HABITS
from mea.errors import MeaError, cause
from mea.private import make_private, open_private, private_folder
from mea.trainer.learner import Learner

VERSION = 1
METRICS, EPISODES, EVALUATION = "metrics.jsonl", "episodes.jsonl", "evaluation.jsonl"
QUESTIONS, WARM_UP = "questions.jsonl", "warm_up.jsonl"
_RUN, _STATE, _LOCK = "run.json", "state.pt", ".lock"
_UNFINISHED = ".unfinished"
_BEFORE_WARM_UPS = {"tests": 0, "warm_up": 0}  # what a run.json without these keys means


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @contextmanager
    def held(self, run: Mapping[str, Any]) -> Iterator[None]:
        """Refuse a folder that is in use, or that holds anything but this same run."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._require(run)
            private_folder(self.path)
            lock = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise MeaError(f"Another run is writing to {self.path}. Give another --out.") from None
        except OSError as error:
            raise MeaError(f"{self.path} cannot hold a run ({cause(error)}).") from None
        with lock:
            yield

    def earlier(self) -> dict[str, Any]:
        """What the run that is already here was started with, if there is one."""
        if not (file := self.path / _RUN).is_file():
            return {}
        try:
            return _BEFORE_WARM_UPS | dict(json.loads(file.read_bytes()))
        except (OSError, ValueError, TypeError):
            raise MeaError(f"{file} is not a run of mea train. Give another --out.") from None

    def begin(self, run: Mapping[str, Any]) -> None:
        self.write(_RUN, json.dumps({"version": VERSION, **run}, indent=2))

    def save(self, learner: Learner, step: int) -> None:
        """The state holds its own copy of the adapter, so the two need not change together."""
        state = {
            "version": VERSION,
            "step": step,
            "adapter": {name: p.detach() for name, p in learner.policy.trained.items()},
            "optimizer": learner.optimizer.state_dict(),
        }
        with self.replacing() as staged:
            torch.save(state, staged / _STATE)
            learner.policy.model.save_pretrained(staged, save_embedding_layers=False)
            (staged / "README.md").unlink()  # peft's blank model card
            (staged / HABITS).write_text(learner.policy.weights.habits.model_dump_json() + "\n")

    def restore(self, learner: Learner) -> int:
        """The number of steps that were saved."""
        if not (file := self.path / _STATE).is_file():
            return 0
        try:
            state = torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:
            raise MeaError(
                f"{file} cannot be read ({cause(error)}). To go on from the adapter alone, give "
                f"--backbone {self.path} and another --out."
            ) from None
        learner.policy.model.load_state_dict(state["adapter"], strict=False)
        learner.optimizer.load_state_dict(state["optimizer"])
        return state["step"]

    def append(self, name: str, records: list[dict[str, Any]]) -> None:
        with self._writing(), open_private(self.path / name, "a", encoding="utf-8") as file:
            file.writelines(json.dumps(record) + "\n" for record in records)

    def lines(self, name: str) -> list[dict[str, Any]]:
        """Less the last, if a kill cut it short."""
        file = self.path / name
        text = file.read_text(encoding="utf-8") if file.is_file() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def forget_after(self, step: int) -> None:
        """Drop the records of steps that will be taken again."""
        for name in (METRICS, EPISODES, EVALUATION, WARM_UP):
            self.write_lines(name, [line for line in self.lines(name) if line["step"] <= step])

    def write_lines(self, name: str, records: list[dict[str, Any]]) -> None:
        self.write(name, "".join(json.dumps(record) + "\n" for record in records))

    def write(self, name: str, text: str) -> None:
        with self.replacing() as staged:
            (staged / name).write_text(text, encoding="utf-8")

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """A place to write files, which move into the folder once they are all complete."""
        staged = self.path / _UNFINISHED
        shutil.rmtree(staged, ignore_errors=True)  # left by a kill
        with self._writing():
            staged.mkdir()
            yield staged
            # Backwards, so that adapter_config.json, which marks an adapter, follows its weights.
            for file in sorted(staged.iterdir(), reverse=True):
                with file.open("rb+") as handle:
                    os.fsync(handle.fileno())
                make_private(file)
                file.replace(self.path / file.name)
            staged.rmdir()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, SafetensorError) as error:  # as each tells of a full disk
            raise MeaError(
                f"{self.path} could not be written to ({cause(error)}). The last checkpoint is "
                "kept, and the same command goes on from it."
            ) from error

    def _require(self, run: Mapping[str, Any]) -> None:
        if not (found := self.earlier()):
            if {each.name for each in self.path.iterdir()} - {_LOCK, _UNFINISHED}:
                raise MeaError(f"{self.path} holds other files. Give a new or empty --out.")
            return
        for name, value in {"version": VERSION, **run}.items():
            if found.get(name) != value:
                how = f"its {name} is {found.get(name)!r}, not {value!r}"
                raise MeaError(
                    f"{self.path} holds another run: "
                    f"{'it learnt from other models or data' if name == 'data' else how}. Repeat "
                    "that run's options to go on with it, or give another --out."
                )
