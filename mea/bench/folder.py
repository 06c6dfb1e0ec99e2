"""A benchmark's folder: what was run, and each result as soon as it is known."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from mea.environment.episodes import Score
from mea.errors import MeaError
from mea.private import open_private, private_folder, write_private
from mea.results import InputKind

FORMAT = 1


class Setup(BaseModel):
    """Results can be added to a pair's only if all this is the same."""

    input_kind: InputKind
    model: str
    data: str
    """Fingerprints."""
    items: int
    seed: int
    differs: str = ""


class Run(BaseModel):
    format: int = FORMAT
    llm: str | None = None
    pairs: dict[str, Setup] = {}


class Result(Score):
    pair: str
    kind: str
    item: str
    method: str
    names_shortcut: bool | None = None
    """Set where a planted shortcut is the top driver."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._run_file, self._results_file = path / "run.json", path / "results.jsonl"
        self.run, self.results = Run(), list[Result]()
        if not path.is_dir():  # One that exists may hold other things, and stays as it is.
            private_folder(path)
        if not self._run_file.exists():
            if self._results_file.exists():
                raise MeaError(f"{self._results_file} is not a benchmark's. Give another --out.")
            return
        try:
            self.run = Run.model_validate_json(self._run_file.read_bytes())
            if self.run.format > FORMAT:
                raise MeaError(f"{path} was written by a later version of MEA. Upgrade it.")
            with open_private(self._results_file, "a+b") as file:
                file.seek(0)
                *lines, torn = file.read().split(b"\n")
                self.results = [Result.model_validate_json(line) for line in lines]
                file.truncate(file.tell() - len(torn))  # what a killed run left half written
        except ValidationError:
            raise MeaError(
                f"{path} holds damaged or foreign results. Give another --out."
            ) from None

    def admit(self, pair: str, setup: Setup, llm: str | None) -> None:
        """Refuse to mix results that do not belong together."""
        earlier = self.run.pairs.get(pair, setup)
        changed = [name for name, value in setup if value != getattr(earlier, name)]
        if llm is not None and self.run.llm not in (None, llm):
            changed.append("llm")
        if changed:
            raise MeaError(
                f"{self.path} holds a run that differs in: {', '.join(changed)}. "
                "Repeat its command to resume it, or give another --out."
            )
        self.run.pairs[pair], self.run.llm = setup, self.run.llm or llm
        partial = self._run_file.with_suffix(".partial")
        write_private(partial, self.run.model_dump_json(indent=2))
        partial.replace(self._run_file)

    def add(self, result: Result) -> None:
        with open_private(self._results_file, "ab") as file:
            file.write(result.model_dump_json(exclude_defaults=True).encode() + b"\n")
        self.results.append(result)
