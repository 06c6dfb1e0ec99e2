"""What a conversation has in view, which follow-ups lean on and edit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from mea.parser.asking import CANNOT
from mea.request import Change, Choice, Condition, Request, RowId
from mea.results import Answer, Finding


@dataclass(frozen=True)
class State:
    last: Request | None = None
    """The last request that was answered."""
    pending: Request | None = None
    """After a question back, as much of the request as was clear, for a reply to complete."""
    case: Request | None = None
    """The rows, typed case, text or picture in focus, with the changes supposed so far."""
    own: Request | None = None
    """The last case that was typed, pasted or uploaded, which no row id could bring back."""
    group: Sequence[Condition] = ()
    listed: Sequence[RowId] = ()
    """The rows of the last list."""
    options: Sequence[Request] = ()
    """The last flip's options, each as the case would then be."""
    choices: Sequence[Choice] = ()
    """What the last message was offered, if it was asked back."""
    guess: Request | None = None
    """As much as was made of that message, which nobody has confirmed."""
    follow_ups: Sequence[Choice] = ()
    is_list: bool = False
    """Whether the last answer was the list."""

    is_upload: bool = False
    """Whether a picture came with the message that is being read."""

    def after(self, answer: Answer) -> "State":
        if self.is_upload:
            return replace(self, is_upload=False).after(answer)
        request = answer.request
        if answer.error:
            is_pending = bool(request.unclear and request.operations)
            pending = request.model_copy(update={"unclear": None}) if is_pending else None
            likeliest = answer.choices[0].request if answer.choices else request
            guess = None if answer.error.startswith(CANNOT) else likeliest
            return replace(self, pending=pending, choices=answer.choices, guess=guess)
        state = replace(self, last=request, choices=(), follow_ups=answer.follow_ups, is_list=False)
        state = replace(state, pending=None, guess=None)
        rows = _rows_in(answer.findings)
        if names_a_case(request):
            case = case_of(request)
            own = self.own if request.row_ids else case
            options = _options(case, answer.findings[-1]) if answer.findings else []
            # Trying one option leaves the others in view.
            is_same = self.case is not None and self.case.row_ids == case.row_ids
            state = replace(state, case=case, own=own)
            state = replace(state, options=options or (self.options if is_same else ()))
        elif len(rows) == 1:
            state = replace(state, case=Request(row_ids=rows), options=())
        if not names_a_case(request):
            state = replace(state, group=[*request.filters])
        if rows and rows != request.row_ids[:1]:
            state = replace(state, listed=rows, is_list=len(rows) > 1)
        return state

    def with_upload(self) -> "State":
        picture = Request(new_case=True)
        why = Request(operations=["most_responsible"], new_case=True)
        kept = State(group=self.group, listed=self.listed)
        return replace(kept, last=why, case=picture, own=picture, is_upload=True)

    @property
    def subject(self) -> Request:
        """The case or the group that the last answer was about."""
        if self.case and self.view not in ("group", "list"):
            return self.case
        return Request(filters=[*self.group])

    @property
    def view(self) -> str:
        """What the last answer was about, as the encoder is told it."""
        if self.last is None:
            return "nothing"
        if self.is_list:
            return "list"
        if self.last.new_case or self.last.texts:
            return "new case"
        if self.last.row_ids:
            return "what-if" if self.last.changes else "row"
        return "group" if self.last.filters else "all rows"


VIEWS = ("nothing", "list", "new case", "what-if", "row", "group", "all rows")


def names_a_case(request: Request) -> bool:
    return bool(request.row_ids or request.texts or request.new_case)


def case_of(request: Request) -> Request:
    """Only the fields that say which input a request is about, and what is supposed of it."""
    fields = {"row_ids", "texts", "new_case", "changes"}
    if request.replacement is not None:
        fields |= {"words", "replacement", "place"}
    return Request(**{name: getattr(request, name) for name in fields})


def stacked(earlier: Sequence[Change], later: Sequence[Change]) -> list[Change]:
    """Both, but a later change replaces one to the same column, unless it builds on it."""

    def stays(old: Change) -> bool:
        new = [change for change in later if change.feature == old.feature]
        return all(old.action == "set" and change.action != "set" for change in new)

    return [*filter(stays, earlier), *later]


def _rows_in(findings: Sequence[Finding]) -> list[RowId]:
    rows = [record["row"] for finding in findings for record in finding.table if "row" in record]
    rows = rows or [each.row_id for finding in findings for each in finding.members or [finding]]
    return list(dict.fromkeys(row for row in rows if row is not None))


def _options(case: Request, finding: Finding) -> list[Request]:
    def tried(option: dict[str, Any]) -> Request:
        if finding.texts:
            return Request(texts=list(option.values()))
        if finding.size:
            shares = (
                edge / side for edge, side in zip(option["box"], 2 * finding.size, strict=True)
            )
            return case.model_copy(update={"box": tuple(shares)})
        changes = [Change(feature=name, action="set", value=v) for name, v in option.items()]
        return case.model_copy(update={"changes": stacked(case.changes, changes)})

    return [tried(option) for option in finding.options]
