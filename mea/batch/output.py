"""A batch's file, and the journal beside it that says how much of the file is complete."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mea.batch import records
from mea.errors import MeaError
from mea.private import make_private, open_private, write_private
from mea.results import Answer

SAMPLED_MODEL = "model on the sample"
"""Journals of the first release lack this key. Their rows are checked against the model anyway."""
REASONS = "reasons"
"""How a table's reasons and changes are found. The first release, which lacks this key, differs."""

_APPENDED = {".jsonl": records.json_lines, ".csv": records.csv_lines}
_CONVERTED = {".parquet": records.to_parquet, ".xlsx": records.to_workbook}


@dataclass(frozen=True)
class Mark:
    """How far a run had come."""

    place: int = 0
    """Of the next row in the data."""
    rows: int = 0
    failed: int = 0
    size: int = 0
    checksum: int = 0
    is_last: bool = False
    converted: int | None = None
    """The checksum of a file that was made at the end."""


class Output:
    """Lines are added to the file and then marked, so a kill leaves at worst an unmarked tail.

    Parquet and workbooks cannot be added to, and are made at the end from JSON Lines.
    """

    def __init__(self, file: Path, columns: records.Columns) -> None:
        if (suffix := file.suffix.lower()) not in (formats := [*_APPENDED, *_CONVERTED]):
            raise MeaError(f"--out should end in one of {', '.join(formats)}.")
        self.file, self.columns, self.mark = file, columns, Mark()
        self._encode = _APPENDED.get(suffix, records.json_lines)
        self._convert = _CONVERTED.get(suffix)
        self._lines = self._beside("partial") if self._convert else file
        self._journal = self._beside("run")

    @contextmanager
    def taken_up(self, run: Mapping[str, Any]) -> Iterator[None]:
        """Refuse a file that is in use, or that holds anything but this same run."""
        lock = FileLock(self._beside("lock"), timeout=0, mode=0o600)
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            with lock:
                try:
                    self._resume({"version": records.VERSION, **run})
                    yield
                finally:
                    if os.name == "posix":
                        Path(lock.lock_file).unlink(missing_ok=True)
        except Timeout:
            raise MeaError(f"Another run is writing to {self.file}. Give another --out.") from None
        except OSError as error:
            raise MeaError(
                f"{error.filename or self.file} cannot be used: {error.strerror or error}. What "
                "was written is kept, and the same command goes on from there."
            ) from None

    def kept(self) -> Iterator[records.Decision]:
        """What an earlier run wrote, and this one would keep."""
        if self.mark.rows:
            file = self.file if self.mark.is_last else self._lines
            yield from islice(records.decisions_in(file), self.mark.rows)

    def add(self, answers: Sequence[Answer], next_place: int) -> None:
        mark = self.mark
        _append(self._lines, content := self._encode(answers, self.columns, not mark.size))
        self._note(
            Mark(
                next_place,
                mark.rows + len(answers),
                mark.failed + sum(answer.error is not None for answer in answers),
                mark.size + len(content),
                zlib.crc32(content, mark.checksum),
            )
        )

    def finish(self) -> None:
        self.add([], self.mark.place)
        if self._convert is None:
            self._note(replace(self.mark, is_last=True))
            return
        self._convert(self._lines, self.columns, unfinished := self._beside("unfinished"))
        unfinished.replace(self.file)
        self._note(replace(self.mark, is_last=True, converted=_checksum(self.file)))
        self._lines.unlink()

    def _resume(self, run: Mapping[str, Any]) -> None:
        head = json.dumps(run).encode() + b"\n"
        if not any(file.exists() and file.stat().st_size for file in (self.file, self._lines)):
            write_private(self._journal, head)
            return
        earlier, marks = self._read_journal()
        present = json.loads(head)
        earlier.setdefault(SAMPLED_MODEL, present.get(SAMPLED_MODEL))
        is_older = REASONS in present and REASONS not in earlier
        earlier.setdefault(REASONS, present.get(REASONS))
        if changed := [name for name, value in present.items() if earlier.get(name) != value]:
            raise MeaError(
                f"{self.file} holds a run that differs in: {', '.join(changed)}. Repeat its "
                "command to go on with it, or give another --out."
            )
        for file in self.file, self._lines, self._journal:
            make_private(file)
        if marks and marks[-1].is_last and self._convert and self.file.exists():
            if marks[-1].converted not in (None, _checksum(self.file)):
                raise self._changed()
            self.mark = marks[-1]
            return
        marks = self._borne_out(marks)
        self.mark = marks[-1] if marks else Mark()
        if is_older and self.mark.rows and not self.mark.is_last:
            raise MeaError(
                f"{self.file} was begun by an earlier version of MEA, which found reasons and "
                "changes in another way, and one file should not hold both. It is left as it is. "
                "Give another --out, or remove it to start again."
            )
        if not self.mark.is_last:
            os.truncate(self._lines, self.mark.size)
            lines = b"".join(json.dumps(asdict(mark)).encode() + b"\n" for mark in marks)
            write_private(unfinished := self._beside("unfinished"), head + lines)
            unfinished.replace(self._journal)

    def _read_journal(self) -> tuple[dict[str, Any], list[Mark]]:
        try:
            head, *lines, _torn = self._journal.read_bytes().split(b"\n")
            return dict(json.loads(head)), [Mark(**json.loads(line)) for line in lines]
        except (FileNotFoundError, ValueError, TypeError):
            raise MeaError(
                f"{self.file} exists, and {self._journal.name} does not say which run wrote it. "
                "Remove it, or give another --out."
            ) from None

    def _borne_out(self, marks: list[Mark]) -> list[Mark]:
        """Those that the file reaches. It may have been cut short, but not changed."""
        checksum, size = 0, self._lines.stat().st_size
        reached = [mark for mark in marks if mark.size <= size]
        with self._lines.open("rb") as file:
            for mark in reached:
                checksum = zlib.crc32(file.read(mark.size - file.tell()), checksum)
                if checksum != mark.checksum:
                    raise self._changed()
        return reached

    def _changed(self) -> MeaError:
        return MeaError(
            f"{self.file} was changed after it was written. Remove it, or give another --out."
        )

    def _note(self, mark: Mark) -> None:
        _append(self._journal, json.dumps(asdict(mark)).encode() + b"\n")
        self.mark = mark

    def _beside(self, ending: str) -> Path:
        return self.file.with_name(f"{self.file.name}.{ending}")


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _append(path: Path, content: bytes) -> None:
    with open_private(path, "ab") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
