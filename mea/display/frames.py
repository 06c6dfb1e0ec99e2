"""An answer's figures as one data frame."""

from collections.abc import Set

import pandas as pd

from mea.results import Answer, Check, Finding, Outcome, Part, Record

_OF_AN_EDIT = frozenset({"feature", "value", "text", "start", "end", "box"})
_OF_A_PART = _OF_AN_EDIT | {"typical", "direction", "effect"}


def frame(answer: Answer) -> pd.DataFrame:
    """docs/notebook.md says what a line is for each kind of finding."""
    is_mixed = len({finding.kind for finding in answer.findings}) > 1
    records = [
        {"kind": finding.kind} | record if is_mixed else record
        for finding in answer.findings
        for record in _records(finding)
    ]
    return pd.DataFrame(records)


def _records(finding: Finding) -> list[Record]:
    own = _own_records(finding)
    return own if finding.row_id is None else [{"row": finding.row_id} | each for each in own]


def _own_records(finding: Finding) -> list[Record]:
    if finding.table:
        return _with_plain_names(finding.table)
    if finding.members:
        return [record for member in finding.members for record in _records(member)]
    if finding.kind == "flip":
        return [line for at, each in enumerate(finding.outcomes, 1) for line in _edits(at, each)]
    if principal := finding.principal:
        checked = [_part(part, principal.check) for part in principal.parts]
        return checked + [_part(part, None) for part in principal.further]
    if finding.parts and finding.kind != "change_effect":  # Its result is the new output.
        return [_part(part, finding.check) for part in finding.parts]
    if finding.value is not None:
        return [{"prediction": finding.value}]
    if finding.outputs:
        return [
            {"class": name, "output": output, "decided": name == finding.predicted}
            for name, output in finding.outputs.items()
        ]
    return [dict(finding.figures)] if finding.figures else []


def _with_plain_names(table: list[Record]) -> list[Record]:
    """A user's column is stored with a space after it, which stays only where names would clash."""
    taken = {key for line in table for key in line}
    plain = {key: key if key[:-1] in taken else key.removesuffix(" ") for key in taken}
    return [{plain[key]: value for key, value in line.items()} for line in table]


def _part(part: Part, check: Check | None, fields: Set[str] = _OF_A_PART) -> Record:
    record: Record = {} if part.row_id is None else {"row": part.row_id}
    record |= {"part": part.label, **part.model_dump(include={*fields}, exclude_none=True)}
    return record | {"verdict": check.verdict} if check else record


def _edits(option: int, outcome: Outcome) -> list[Record]:
    after = outcome.predicted if outcome.value is None else outcome.value
    return [
        {"option": option, **_part(edit.part, None, _OF_AN_EDIT), "to": edit.to, "predicted": after}
        for edit in outcome.edits
    ]
