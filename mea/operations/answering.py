"""From a request to its answer. The chat, the API and batch all come through here."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError, unknown
from mea.explainers.groups.columns import class_position
from mea.explainers.groups.selection import refuse_unknown_values
from mea.inputs.dataset import Dataset
from mea.inputs.image.dataset import Images
from mea.inputs.text.edits import as_mark
from mea.operations import sources
from mea.operations.definition import GROUPS, WHAT_IF, Method, given_fields
from mea.operations.job import Job
from mea.operations.reading import read_out
from mea.operations.registry import OPERATIONS
from mea.progress import Progress
from mea.rendering import decisions, figures, pictures
from mea.rendering.charts import Figure
from mea.rendering.layout import fitted
from mea.request import HIGH, LOW, Choice, Request
from mea.results import Answer, Finding, Pictures
from mea.words import capital, escape, shorten

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_OFFERED = 3
_NOT_CAUSAL = "This shows what the model does, not what causes the outcome in the world."
_FOR_THE_PERSON = ("letter", "narrative")
"""These are passed on, so a what-if that was left in focus must be easy to take back."""
_SUBJECT = GROUPS | {"texts", "new_case", "source"}
"""These say what a question is about, so each of its operations must take them."""
_REFUSED = {
    "row_ids": "for named rows",
    "filters": "for rows that are chosen by a condition",
    "changes": "under a what-if",
    **dict.fromkeys(("new_case", "texts"), "about a new input"),
    **dict.fromkeys(("by", "versus"), "for several groups at once, only for one group at a time"),
    "source": "for the reference data or the challenger alone",
    "bands": "in bands",
    "share": "as a share of a group",
    "features": "for named columns",
    **dict.fromkeys(("words", "replacement", "place"), "for particular words"),
    "box": "for an area of a picture",
    **dict.fromkeys(("assumed", "against"), "for one class"),
    **dict.fromkeys(("side", "towards"), "for one side of the reasons"),
    **dict.fromkeys(("frozen", "bounds"), "with limits on what may change"),
    "directions": "with a column moving one way only",
    "goal": "with a value to reach or to keep",
    "top": "as a list of a set length",
    "order": "in an order",
    "check": "for one part of a check",
    "cut_off": "at another cut-off",
    "costs": "with costs for its mistakes",
    "significance": "with a test of whether it could be chance",
    "reader": "for a particular reader",
}


def answer(
    request: Request,
    dataset: Dataset,
    pipeline: ExplanationPipeline,
    progress: Progress,
    *,
    was_typed: bool = False,
    upload: "Image | None" = None,
    story: Mapping[str, Any] | None = None,
) -> Answer:
    """Raises `MeaError` if it cannot be answered."""
    refuse(request, dataset)
    request = _with_marks(_with_class_names(_with_whole_ids(request, dataset), dataset))
    findings, notes = [], sources.notes(request, dataset)
    dataset = sources.stand_in(request, dataset)
    for name in request.operations:
        method = OPERATIONS[name].require(request, dataset)
        own = _only(request, method.takes)
        own.check = own.check if own.check in method.checks else None  # It is another operation's.
        own.source = None  # The dataset stands for it.
        job = Job(name, own, dataset, pipeline, progress, upload, story or {})
        findings += OPERATIONS[name](job)
    for finding in findings:
        finding.notes += notes
    reading = read_out(request, dataset) if was_typed else None
    offered = follow_ups(findings[-1], request, dataset)
    reply = Answer(
        text=word(findings, request, reading),
        request=request,
        findings=findings,
        reading=reading,
        suggestions=[choice.label for choice in offered],
        follow_ups=offered,
    )
    if isinstance(dataset, Images):
        reply._pictures = Pictures(partial(pictures.of, dataset=dataset, upload=upload))
    return reply


def refuse(request: Request, dataset: Dataset) -> None:
    """Raises `MeaError` for a field that is not taken: to ignore it answers another question."""
    if request.unclear:
        raise MeaError(request.unclear)
    if not request.operations:
        raise MeaError("That asks for nothing. Ask 'what can I ask?' for examples.")
    taken, methods, is_new = [], [], bool(request.texts or request.new_case)
    for name in request.operations:
        if name not in OPERATIONS:
            raise unknown("kind of question", name, OPERATIONS)
        methods.append(OPERATIONS[name].require(request, dataset))
        taken.append(methods[-1].fields_for(dataset.input_kind))
        if is_new and "labels" in OPERATIONS[name].needs and not taken[-1] & {"texts", "new_case"}:
            raise MeaError(
                "I cannot answer that about a new input, which has no true label. Ask for its "
                "prediction, or how similar rows turned out."
            )
    if request.goal and not dataset.is_regression and "threshold" not in request.operations:
        raise MeaError(
            "This model decides among classes, so it has no value to reach or to keep. Ask what "
            "would change its decision, or what is enough to keep it."
        )
    for field in given_fields(request):
        if not (all if field in _SUBJECT else any)(field in fields for fields in taken):
            if request.row_ids and field in ("by", "versus"):
                raise MeaError("I can compare groups, or answer for named rows, but not both.")
            how = _REFUSED.get(field, f"with a {field.replace('_', ' ')}")
            raise MeaError(f"I cannot answer that {how}. Ask without it.")
    if request.check and not any(request.check in method.checks for method in methods):
        raise MeaError(f"For this model, that has no check of {request.check}. Ask without it.")
    if request.bands and not request.by:
        raise MeaError("I cannot make bands without a column. Name the one to cut.")
    if request.top is not None and request.top < 1:
        raise MeaError(f"I cannot list {request.top}. Ask for one or more.")
    if is_new and request.filters and not all(method.searches for method in methods):
        raise MeaError("I cannot answer for a new input and a group at once. Ask about each.")
    dataset = sources.stand_in(request, dataset)
    refuse_unknown_values(dataset, [*request.filters, *request.versus])
    refuse_unknown_values(dataset, request.share, request.changes)


def word(findings: list[Finding], request: Request, reading: str | None) -> str:
    """The answer in Markdown. It is made from these alone, so a saved answer gives it again."""
    texts = ["\n\n".join(filter(None, _paragraphs(finding, request))) for finding in findings]
    paragraphs = ["\n\n---\n\n".join(texts)]
    if any(finding.check or OPERATIONS[finding.kind].explains for finding in findings):
        paragraphs.append(f"*{_NOT_CAUSAL}*")
    if reading:
        paragraphs.append(f"*Read as: {escape(reading)}.*")
    return "\n\n".join(paragraphs)


def charts(answer: Answer) -> list[Figure]:
    return [figure for each in answer.findings if (figure := _chart(each, answer.request))]


def illustrations(
    answer: Answer, dataset: Dataset, upload: "Image | None"
) -> Iterator["bytes | Figure"]:
    """The charts of an answer and, where it is about pictures, the PNGs that show them."""
    for finding in answer.findings:
        if isinstance(dataset, Images):
            yield from pictures.of(finding, dataset, upload)
        if figure := _chart(finding, answer.request):
            yield figure


def follow_ups(finding: Finding, request: Request, dataset: Dataset) -> list[Choice]:
    """The operation's own, and then what other operations offer about the same subject."""
    method = _method(finding, request)
    offered = method.follow_ups(method.typed(finding), request)
    if finding.kind in _FOR_THE_PERSON and finding.edits and finding.row_id is not None:
        as_it_is = _only(request, {*given_fields(request)} - WHAT_IF)
        label = f"Write it for {figures.subject(finding)} as it is on record"
        offered = [Choice(label=label, request=as_it_is), *offered]
    if finding.rows == 0:
        return sources.kept(offered, request, dataset)
    subject, name = _subject(finding, request)
    about = "input" if subject.row_ids or subject.texts or subject.new_case else "group"
    for operation in OPERATIONS.values():
        other = operation.method(subject, dataset.input_kind, dataset.is_regression)
        if not other or not other.offer or other.about != about or not operation.suits(dataset):
            continue
        is_taken = {*given_fields(subject)} <= other.fields_for(dataset.input_kind)
        if is_taken and operation.name not in request.operations:
            asked = subject.model_copy(update={"operations": [operation.name]}, deep=True)
            offered.append(Choice(label=other.offer.format(subject=name), request=asked))
    return sources.kept(offered, request, dataset)[:_MOST_OFFERED]


def _subject(finding: Finding, request: Request) -> tuple[Request, str]:
    """What a finding is about, with its what-if; and the words for that in an offer."""
    what_if = WHAT_IF if finding.edits else {"changes"}
    if finding.kind == "mask_effect":  # Its words or area were only hidden for the test.
        what_if = {"changes"}
    if finding.row_id is not None:
        subject = _only(request, what_if).model_copy(update={"row_ids": [finding.row_id]})
        return subject, figures.subject(finding)
    if len(request.texts) > len(finding.texts) > 0:  # It is about one of several that were pasted.
        texts = [each.text for each in finding.texts]
        return Request(texts=texts), f"“{shorten(texts[0], 30)}”"
    if request.texts or request.new_case:
        return _only(request, {*what_if, "texts", "new_case"}), figures.subject(finding)
    if request.filters and not request.versus and not request.row_ids:
        return _only(request, {"filters", "changes"}), "for them"
    return _only(request, {"changes"}), "overall"


def _paragraphs(finding: Finding, request: Request) -> list[str]:
    method = _method(finding, request)
    lead, *rest = method.word(method.typed(finding), request)
    correction = decisions.correction(finding, request) if method.has_premise else ""
    if request.source:
        correction = f"**{capital(sources.PHRASES[request.source])}:** {correction}"
    paragraphs = [correction + decisions.supposing(finding) + lead, *rest]
    return [*paragraphs, decisions.caveats(finding, after=paragraphs)]


def _chart(finding: Finding, request: Request) -> "Figure | None":
    method = _method(finding, request)
    figure = method.chart(method.typed(finding))
    if figure and request.source:
        title = filter(None, (figure.layout.title.text, sources.PHRASES[request.source]))
        figure.update_layout(title_text=capital(", ".join(title)))
    return figure and fitted(figure)


def _method(finding: Finding, request: Request) -> Method[Any]:
    operation, is_regression = OPERATIONS.get(finding.kind), finding.unit == "value"
    if method := operation and operation.method(request, finding.input_kind, is_regression):
        return method
    raise MeaError(f"This version of MEA has no {finding.kind!r} finding for such a question.")


def _only(request: Request, fields: Iterable[str]) -> Request:
    kept = {name: getattr(request, name) for name in fields}
    return Request(operations=request.operations, **kept)


def _with_whole_ids(request: Request, dataset: Dataset) -> Request:
    """A row may be given by its number, without its prefix."""
    ids = dataset.ids
    whole = [row if row in ids else ids.values[ids.position(row)] for row in request.row_ids]
    return request.model_copy(update={"row_ids": whole})


def _with_marks(request: Request) -> Request:
    """Punctuation may be given by its name."""
    words, replacement = [*map(as_mark, request.words)], as_mark(request.replacement or "")
    update = {"words": words, "replacement": replacement or request.replacement}
    return request.model_copy(update=update)


def _with_class_names(request: Request, dataset: Dataset) -> Request:
    """A class may be given by its label, or by its name as an outcome."""
    fields = ("assumed", "against", "towards")
    given = {field: name for field in fields if (name := getattr(request, field))}
    if dataset.is_regression:
        for name in {*given.values()} - {HIGH, LOW}:
            raise MeaError(
                f"This model predicts a number, so it has no class {name!r}. Ask why the "
                f"prediction is {HIGH} or {LOW}."
            )
        return request
    names = dataset.classifier.names
    return request.model_copy(
        update={field: names[class_position(dataset, name)] for field, name in given.items()}
    )
