"""The notice for the person whom a decision is about. docs/narratives.md describes it.

No language model has a say: a letter is made of the principal reasons and of changes that were run
through the model, so the same row always gets the same letter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from mea.errors import MeaError, some
from mea.explainers.counterfactuals.advice import Advice, remedies
from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.principal import principal
from mea.explainers.reasons import naming_of
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.case import Row, plain_value
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.naming import noun_phrase, tidy
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import decisions, figures
from mea.request import Request
from mea.results import Edit, Finding, Part, Principal
from mea.words import MISSING, capital, class_label, escape, grouped_alike, listing, paragraph

_MOST_ASSUMED = 5  # that are named
_MOST_LEFT_OUT = 3


def require_favourable(dataset: Dataset) -> int:
    if dataset.favourable is None:
        raise MeaError(
            "Which decision would the person want? A letter needs to know. Set favourable to one "
            f"of {some(dataset.classifier.names)}: in Agent(...), in mea.toml or with --favourable."
        )
    return dataset.favourable


def run(job: Job) -> list[Finding]:
    wanted, findings = require_favourable(job.table), []
    for row in job.cases():
        assert isinstance(row, Row)
        finding = _grounds(job, row, wanted)
        letter = _Letter(job.table, row, finding, job.table.classifier.names[wanted])
        finding.letter, finding.notes = letter.text(), [*letter.warnings(), *row.notes]
        findings.append(finding)
    return findings


def _grounds(job: Job, row: Row, wanted: int) -> Finding:
    """The principal reasons and, for an unfavourable decision, the changes that may be offered."""
    reasons = principal(row, rival=wanted)
    finding = row.finding("letter")
    is_unwanted = row.target.of_classes().decided != wanted
    if is_unwanted and (limits := remedies(job.table, row, _given(reasons))):
        search = Advice(row.aim(wanted), limits)
        finding = replace(job.pipeline, backbone=None).find(search)
        finding.details = {"left_out": list(search.left_out)}
    # With a cut-off or a rival, the caveats would give figures that are easily sent by mistake.
    update = {"kind": "letter", "principal": reasons, "threshold": None, "rival": None}
    return finding.model_copy(update=update)


class _Letter:
    def __init__(self, table: Table, row: Row, finding: Finding, wanted: str) -> None:
        self.table, self.row, self.finding, self.wanted = table, row, finding, wanted
        self.is_favourable = finding.predicted == wanted
        self.reasons = [] if self.is_favourable else _given(finding.principal)

    def text(self) -> str:
        has_reference = self.table.id_column is not None and self.finding.row_id is not None
        paragraphs = [
            f"Reference: {tidy(self.finding.row_id)}" if has_reference else "",
            "Dear Sir or Madam,",
            self._decision(),
            *([] if self.is_favourable else [*self._why(), *self._what_could_change()]),
            self._assumptions(),
            "If any information that we hold about you is wrong, or if you have a question about "
            "this decision, please contact us.",
        ]
        return "\n\n".join(filter(None, paragraphs))

    def warnings(self) -> Iterator[str]:
        """For the operator. None of this belongs in the letter."""
        finding = self.finding
        for part in self.reasons:
            is_protected = self.table.is_protected[self._position(part)]
            if is_protected or is_personal(part):
                what = "protected" if is_protected else "a personal characteristic"
                yield (
                    f"Warning: {part.label} is {what}, and is a principal reason for this "
                    "decision. The letter gives it, since a principal reason must not be hidden. "
                    "Have the decision reviewed before you send it."
                )
        if not self.is_favourable and not self.reasons:
            yield "Warning: no reason could be confirmed, so the letter gives none."
        if finding.edits:
            yield "The letter describes the case after the change, and not the one on record."
        if not _is_a_word(finding.predicted):
            yield "The letter does not name the decision. Give class_names, and it will."
        if len(self.table.classifier.names) > 2 and self.reasons:
            yield f"The reasons are those why the decision is not {class_label(self.wanted)}."
        for flaw in finding.details.get("left_out", [])[:_MOST_LEFT_OUT]:
            yield f"A change that would work was left out of the letter: {flaw}."
        if not self.is_favourable and not finding.options:
            yield (
                "The letter suggests no change, as it offers only those that mend its reasons. "
                "Ask what would change the decision to see any others."
            )

    def _decision(self) -> str:
        name = self.finding.predicted
        feeling, favour = ("pleased", "in") if self.is_favourable else ("sorry", "not in")
        outcome = f" The result is {_category(name)}." if _is_a_word(name) else ""
        return (
            f"We are {feeling} to tell you that our decision is {favour} your favour.{outcome} It "
            "rests on an automated assessment of the information that we hold about you."
        )

    def _why(self) -> list[str]:
        reasons = list(dict.fromkeys(map(self._reason, self.reasons)))
        if not reasons or self.finding.principal is None:
            return ["The decision rests on that information as a whole, and not on any one detail."]
        lead = "The main reasons are these, starting with the most important:"
        if self.finding.principal.check.verdict == "weak":
            these = "These" if reasons[1:] else "This"
            lead = f"No single thing decided it. Many small things added up. {these} counted most:"
        elif len(reasons) == 1:
            lead = "The main reason is this:"
        lines = [f"{number}. {reason}" for number, reason in enumerate(reasons, 1)]
        return [lead, "\n".join(lines) if reasons[1:] else reasons[0]]

    def _reason(self, part: Part) -> str:
        way = part.direction if part.direction in ("low", "high") else None
        stored = self.row.parts[self._position(part)].value  # A category's code, not its name.
        value = MISSING if part.direction == "missing" else stored
        heading = capital(_heading(part.label))
        if code := self.table.reason_code(part.feature or "", value, way):
            text = " ".join(code.split()).removesuffix(".")
        elif part.direction == "missing":
            text = f"{heading}: we have no record of this"
        elif part.direction == "category":
            text = f"{heading}: {_category(part.value)}"
        else:
            state = f"is too {way}" if way else "counted against you"
            text = f"{heading}: {part.value}, which {state}"
        return f"{text}. We assumed this, as we were not told." if part.assumed else f"{text}."

    def _what_could_change(self) -> list[str]:
        found = zip(self.finding.outcomes, self.finding.options, strict=True)
        cases = [
            capital(", together with ".join(self._change(edit, option) for edit in outcome.edits))
            for outcome, option in found
        ]
        if not cases:
            return [
                "We looked for a simple change that you could make and that would lead to a "
                "different decision, but we did not find one that we can suggest."
            ]
        these = "any one of the following changes" if cases[1:] else "the following change"
        return [
            f"If all else stayed the same, {these} would turn the decision in your favour:",
            "\n".join(f"- {case}." for case in cases) if cases[1:] else f"{cases[0]}.",
            "This describes the present assessment, and is not a promise about a later one.",
        ]

    def _change(self, edit: Edit, option: dict[str, Any]) -> str:
        """The new value is never rounded, since a nearby one was not tried."""
        position = self._position(edit.part)
        naming, group = naming_of(self.row, position), self.table.groups[position]
        new = option.get(str(group.columns[0])) if len(group.columns) == 1 else None
        if type(new) in (int, float) and new not in naming.codes:
            shown = naming.with_unit(str(edit.to))
            own = plain_value(self.row.row[group.columns[0]].iloc[0])
            if own not in (None, naming.missing) and not edit.part.assumed:
                told = {part.feature: part.value for part in self.reasons}
                was = told.get(group.name) or naming.with_unit(str(edit.part.value))
                shown, was = grouped_alike(shown, was)
                shown = f"from {was} to {shown}" if was != shown else shown
        else:
            shown = _category(naming.codes.get(new, edit.to))  # type: ignore[arg-type]
            told = {
                part.feature: part.value for part in self.reasons if part.direction == "category"
            }
            if group.name in told and not edit.part.assumed:
                shown = f"from {_category(told[group.name])} to {shown}"
        return f"{_heading(naming.label)}: {shown}"

    def _assumptions(self) -> str:
        labels = [naming_of(self.row, self._position(part)).label for part in self.finding.assumed]
        if not labels:
            return ""
        details = f"some of your details ({listing([*map(_heading, labels)])})"
        if len(labels) > _MOST_ASSUMED:
            details = "all of your details"
        typical = "typical values for the rest" if len(labels) > _MOST_ASSUMED else "what is usual"
        return (
            f"We were not told {details}, so we assumed {typical}. The decision could be "
            "different once we have the full information."
        )

    def _position(self, part: Part) -> int:
        return [each.feature for each in self.row.parts].index(part.feature)


def _given(reasons: Principal | None) -> Sequence[Part]:
    return reasons.parts if reasons and reasons.check.verdict != "not found" else []


def _heading(label: str) -> str:
    """A column's name, to stand before a colon. In a sentence, "your employment since" fails."""
    return noun_phrase(label, yours=True).removeprefix("your ").removeprefix("the ")


def _category(name: str | None) -> str:
    spoken = {"True": "yes", "False": "no"}.get(str(name), str(name).replace("_", " "))
    return f"“{tidy(spoken)}”"


def _is_a_word(name: str | None) -> bool:
    """A bare label, such as 1 or True, would tell the person nothing."""
    return class_label(name) == name


def word(finding: Finding, request: Request) -> list[str]:
    lead = f"Here is the letter for {escape(figures.subject(finding))}."
    if finding.original and finding.row_id is not None:
        lead = (
            f"**This letter is for the changed case. On record, {escape(figures.subject(finding))} "
            f"is {figures.class_name(finding.original.predicted)}.**"
        )
    paragraphs = (finding.letter or "").split("\n\n")
    quoted = "\n>\n".join("\n".join(map(_quoted, each.split("\n"))) for each in paragraphs)
    if not decisions.caveats(finding):
        return [lead, quoted]
    return [
        f"{lead} **Read the notes below it before you send it.**",
        quoted,
        "**Notes for you, which are not part of the letter:**",
    ]


def _quoted(line: str) -> str:
    marker, _, rest = line.partition(" ")
    is_item = marker in ("-", "1.", "2.", "3.", "4.")
    return f"> {marker} {paragraph(rest)}" if is_item else f"> {paragraph(line)}"


OPERATION = Operation(
    name="letter",
    meaning="the letter for the person whom the decision is about",
    needs=["classes"],
    examples=[
        Example("Write the decision letter for row {row}", needs=["favourable"]),
        Example("Draft the notice that we send to the person in row {row}", needs=["favourable"]),
        Example("Write to row {row} to say why they were {decision}", needs=["favourable"]),
        Example("Give me an adverse action notice for row {row}", needs=["favourable"]),
        Example("What letter would row {row} get if {change}?", needs=["favourable"]),
        Example("Draft letters for rows {row} and {other_row}", needs=["favourable"]),
    ],
    methods=[
        Method(
            about="input",
            inputs=["table"],
            takes=ONE_INPUT | CLASS,
            run=run,
            word=word,
            has_premise=True,
        )
    ],
    prominence=60,
    in_batch=True,
)
