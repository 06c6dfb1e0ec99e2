"""An audit's result."""

import os
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from mea.agents.pipeline import ExplanationPipeline
from mea.audit.report import report
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.inputs.fingerprint import fingerprints
from mea.operations.audit import CHECKS, Checked, check_all, heading
from mea.operations.flags import Flag, FlagKind
from mea.private import write_private
from mea.progress import Progress
from mea.rendering.pages import page
from mea.results import Answer
from mea.words import count, listing


@dataclass(frozen=True, repr=False)
class Audit:
    """What `Agent.audit` found. Printed, it lists its flags. See docs/audit.md."""

    _checked: Checked
    record: dict[str, str]
    """What was audited and when, with the fingerprints of the model and the data."""

    @property
    def flags(self) -> list[Flag]:
        """A `Flag` for each fault that was found, with the worst first."""
        return self._checked.flags

    @property
    def answers(self) -> list[Answer]:
        """The `Answer` of each check that ran."""
        return list(self._checked.answers.values())

    @property
    def skipped(self) -> dict[str, str]:
        """What could not be checked, and why."""
        return self._checked.skipped

    @property
    def unchecked(self) -> set[FlagKind]:
        """The kinds of flag whose absence says nothing."""
        return self._checked.unchecked

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the report, as one HTML file that only its owner can read, and return its path.

        Args:
            path: Where to write it.
        """
        file = report_path(path)
        try:
            write_private(file, report(self._checked, self.record))
        except OSError as error:
            raise MeaError(f"Cannot write {file}: {error.strerror}.") from None
        return file

    def to_frame(self) -> pd.DataFrame:
        """Return a pandas frame with a line for each flag."""
        columns = ["kind", "severity", "features", "text", "evidence"]
        return pd.DataFrame([dict(flag) for flag in self.flags], columns=columns)

    @property
    def _summary(self) -> str:
        return f"{count(len(self.flags), 'flag')} from {count(len(self.answers), 'check')}"

    def __repr__(self) -> str:
        return f"<Audit: {self._summary}>"

    def _repr_html_(self) -> str:
        return page("audit/notebook.html", audit=self, summary=f"{self._summary}.", heading=heading)

    def __str__(self) -> str:
        lines = [f"{self._summary}."]
        lines += [f"- {flag.kind} ({flag.severity}): {flag.text}" for flag in self.flags]
        lines += [f"Not checked: {heading(name)}. {why}" for name, why in self.skipped.items()]
        return "\n".join(lines)


def run_audit(dataset: Dataset, pipeline: ExplanationPipeline, progress: Progress) -> Audit:
    checked, digests = check_all(dataset, pipeline, progress, CHECKS), fingerprints(dataset)
    classifier = dataset.classifier
    record = {
        "Made": f"{datetime.now(UTC):%Y-%m-%d at %H:%M} UTC, by MEA {version('mea')}",
        "Model": classifier.adapter.name,
        **({"About": dataset.about} if dataset.about else {}),
        "Data": count(len(dataset.frame), dataset.noun),
        "True labels": "none" if dataset.target is None else str(dataset.target),
        "Protected": listing(dataset.protected) or "none named",
        "Model's fingerprint": digests["model"],
        "Data's fingerprint": digests["data"],
    }
    return Audit(checked, record)


def report_path(path: str | os.PathLike[str]) -> Path:
    """Refuses a name that may be the data's or the model's, and a folder that is not there."""
    file = Path(path).expanduser()
    if file.suffix.lower() not in (".html", ".htm"):
        raise MeaError(f"The report is an HTML file, so {file.name!r} should end in .html.")
    if not file.parent.is_dir():
        raise MeaError(f"There is no folder {file.parent} to write the report in.")
    return file
