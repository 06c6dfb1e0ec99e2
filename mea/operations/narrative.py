"""The story of one decision. docs/narratives.md describes how it is written and checked."""

from dataclasses import replace
from typing import Any, cast

from mea.agents.narrative import Brief, narrate, retell, word_text
from mea.inputs.tabular.case import Row
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.operations.most_responsible import reasons, with_caution
from mea.rendering import charts, figures, inputs
from mea.rendering.claims import closes
from mea.rendering.principal import caution
from mea.request import Choice, Request
from mea.results import Finding, Principal
from mea.story import Story
from mea.words import cell, count, listing, shorten

_VERDICTS = {
    "confirmed": "That confirms the reason.",
    "weak": "That is only weak support for the reason.",
    "not found": "That does not confirm the reason.",
}


def run_rows(job: Job) -> list[Finding]:
    backbone, readers = job.pipeline.backbone, job.story.get("readers", ())
    stories = (narrate(cast(Row, row), backbone, _brief(job), readers) for row in job.cases())
    return [with_caution(job, story) for story in stories]


def run(job: Job) -> list[Finding]:
    brief, backbone = _brief(job), job.pipeline.backbone
    found = ((case, reasons(job, case, "most_responsible")) for case in job.cases())
    return [retell(case, job.dataset.noun, why, backbone, brief) for case, why in found]


def _brief(job: Job) -> Brief:
    request = job.request
    asked = {"features": request.top, "reader": request.reader, "length": request.length}
    settings: dict[str, Any] = {name: value for name, value in asked.items() if value}
    return Brief(**settings | {name: job.story[name] for name in job.story.keys() - {"readers"}})


def word(finding: Finding, request: Request) -> list[str]:
    """The story, its verdict, who wrote it, and what the model did when it was put to the test."""
    story = finding.story
    assert story is not None
    sources = {None: "the checked finding", "asymmetric": "the table of Shapley values"}
    source = sources.get(story.method, "the SHAP table")
    verdict = f"**Faithful** to {source}. {_authorship(story, source)}"
    test = _test_of_reasons(finding, finding.principal) if finding.principal else _test(finding)
    return [word_text(story.text), caution(finding), verdict, test]


def _authorship(story: Story, source: str) -> str:
    if story.author == "user":
        return "Your draft passed unchanged."
    if story.author == "held":
        from_draft = story.rounds[0].author == "user"
        kept = " Sentences of your draft that passed were kept." if from_draft else ""
        return f"The facts were held fixed, and the language model chose the wording.{kept}"
    if story.author == "backbone":
        return "The language model wrote it, and every statement was checked."
    if not story.rounds:
        return "No language model wrote any of it."
    if " ".join(story.from_table) == story.text:
        return f"No draft passed its check, so the story was made from {source}."
    if not story.from_table:
        return "No draft passed its check as a whole, so the sentences that failed were dropped."
    made = count(len(story.from_table), "sentence")
    return f"No draft passed its check as a whole, so {made} came from {source}."


def _test_of_reasons(finding: Finding, found: Principal) -> str:
    if found.check.verdict == "not found":
        answer = "prediction" if finding.quantity else "decision"
        return f"Tested on the model: no few columns could be shown to account for the {answer}."
    lead = "The principal reasons are" if found.parts[1:] else "The principal reason is"
    if finding.quantity:
        after = found.check.after_second or 0
        return (
            f"{lead} {inputs.names(found.parts)}. Tested on the model: with the values of "
            f"{count(found.rows, 'other case')} there, the prediction is "
            f"{figures.output(finding, after)} on average{closes(finding, after)}."
        )
    return (
        f"{lead} {inputs.names(found.parts)}. Tested on the model: of "
        f"{count(found.rows, 'case')} that got another decision, the values of "
        f"{round(found.changed * found.rows)} would change this one. The story's effects and "
        "averages are measured against those cases."
    )


def _test(finding: Finding) -> str:
    if (check := finding.check) is None or not finding.parts or not check.rests_on:
        return ""
    measure, (before, paper, second) = figures.told(
        finding, finding.predicted, check.before, check.after, check.after_second or 0
    )
    terms, after = inputs.terms(finding), {"paper": paper, "second": second}
    afters = [f"to {after[mask]} {terms.masks[mask]}" for mask in check.rests_on]
    return (
        f"Tested on the model: with {inputs.names(finding.parts)} {terms.hide}, the "
        f"{measure} goes from {before} {listing(afters)}. {_VERDICTS[check.verdict]}"
    )


def chart(finding: Finding) -> "charts.Figure | None":
    if not (lines := finding.table[: charts.MOST_BARS]):
        return None
    names, measure = [shorten(line["feature"], 30) for line in lines], "Effect of hiding it"
    if inputs.terms(finding).has_columns:
        finding, measure = finding.model_copy(update={"effect_unit": finding.unit}), "SHAP value"
        names = [f"{name} = {cell(line['value'])}" for name, line in zip(names, lines, strict=True)]
    (factor, unit), effects = figures.effect_scale(finding), [line["shap_value"] for line in lines]
    title = (
        "What raises and lowers the prediction"
        if finding.quantity
        else f"For and against {finding.predicted}"
    )
    return charts.bars(
        f"{title}, for {figures.subject(finding)}",
        f"{measure}, in {unit}",
        names,
        [factor * effect for effect in effects],
        [figures.effect(finding, effect, "+") for effect in effects],
        [charts.TOWARDS if effect >= 0 else charts.AGAINST for effect in effects],
    )


def follow_ups(finding: Finding, request: Request) -> list[Choice]:
    rows = [] if finding.row_id is None else [finding.row_id]
    same = request.model_copy(update={"operations": ["narrative"], "row_ids": rows})
    others = {
        "Shorter": {"length": "short"},
        "Write it for the customer": {"reader": "customer"},
        "Write it for an analyst": {"reader": "analyst"},
    }
    asked = {label: same.model_copy(update=update) for label, update in others.items()}
    return [Choice(label=label, request=each) for label, each in asked.items() if each != same][:2]


FOR_A_ROW = Method(
    about="input",
    inputs=["table"],
    takes=ONE_INPUT | CLASS | {"top", "reader", "length"},
    run=run_rows,
    word=word,
    chart=chart,
    has_premise=True,
    offer="Tell me the story of {subject}",
    follow_ups=follow_ups,
)

OPERATION = Operation(
    name="narrative",
    meaning="the story of the decision",
    read_as_for_values=lambda request, parts: "the story of the prediction",
    examples=[
        Example("Tell me the story of row {row}"),
        Example(
            "Write a short story of the decision for row {row}", length="short", needs=["classes"]
        ),
        Example("Tell the story of row {row} for the customer", reader="customer"),
        Example("Write up row {row} in detail for an analyst", reader="analyst", length="long"),
        Example("Tell the story of row {row} with its {number} main factors"),
        Example("What would the story of row {row} be if {change}?"),
    ],
    methods=[FOR_A_ROW, replace(FOR_A_ROW, inputs=["text", "image"], run=run)],
    prominence=65,
    in_batch=True,
)
