"""Signs that the model is right for the wrong reasons."""

from collections.abc import Iterator, Sequence

from mea.errors import MeaError
from mea.explainers.groups import cues, leaks
from mea.explainers.groups.association import FEWEST, RELIES
from mea.explainers.groups.columns import SIDES
from mea.explainers.groups.cues import Edited
from mea.explainers.groups.leaks import Identifier, Teller
from mea.metrics.intervals import LEVEL, paired_p_value, rates_p_value
from mea.metrics.rate import Rate
from mea.operations.definition import CLASS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging, FlagKind
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.groups import about, tabulate, tried
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value
from mea.rendering.values import moves, real_move
from mea.request import Check, Choice, Filter, Request
from mea.results import Line
from mea.words import capital, count, escape, listing, sentences

_AT_LEAST_AUC = 0.6  # the end of a leak's interval
_MOVES = 0.1  # the share of decisions that an edit must change
# "bad" leads by 0.23 in IMDb's reviews, and no honest word there stands far above the rest.
_MARKS_A_CLASS, _STANDS_OUT = 0.25, 1.5
_SEARCHED_WORDS = 1000  # about how many a word that marks a class was picked from
_OF_EDITS: tuple[Check, ...] = ("typos", "case", "names")
_OVERALL = Choice(
    label="What does the model predict overall?", request=Request(operations=["predict"])
)
_LEAST_SURE = Choice(
    label="Which decisions is it least sure of?",
    request=Request(operations=["ranking"], order="lowest"),
)


class ColumnLine(Line):
    column: str
    auc: float | None = None
    r2: float | None = None
    changed: float


class EditLine(Line):
    edit: str
    rows: int
    changed: float
    put_right: int | None
    put_wrong: int | None

    @property
    def rate(self) -> Rate:
        return Rate(events=round(self.changed * self.rows), rows=self.rows)


class ColumnShortcuts(Flagging):
    lines: list[ColumnLine]
    tellers: list[Teller]
    identifiers: list[Identifier]
    columns: int
    """How many were tried."""

    @property
    def figure(self) -> str:
        return "R²" if self.quantity else "AUC"

    @property
    def truth_is(self) -> str:
        return "value" if self.quantity else "label"

    @property
    def leaks(self) -> list[Teller]:
        level = FLAG_LEVEL / self.columns
        suspects = (each for each in self.tellers if each.is_too_good)
        return [each for each in suspects if each.at_least(level) > _AT_LEAST_AUC]

    def flags(self) -> list[Flag]:
        flags = [
            Flag(
                kind="leak",
                features=[each.column],
                text=f"{each.column} alone all but gives the true {self.truth_is} away. Check that "
                f"it is known at the time of the {_answer(self)}.",
                severity="high" if each.relied.share >= RELIES else "low",
                evidence=f"Its {self.figure} alone is {each}. Shuffling it "
                f"{moves(self)} for {each.relied}.",
                question=_importance(each.column),
            )
            for each in self.leaks
        ]
        return flags + [
            Flag(
                kind="shortcut",
                features=[each.column],
                text=f"{each.column} looks like an id, yet the model relies on it.",
                severity="medium",
                evidence=f"Shuffling it {moves(self)} for {each.relied}.",
                question=_importance(each.column),
            )
            for each in self.identifiers
            if each.relied.share >= RELIES
        ]

    def unchecked(self) -> dict[FlagKind, str]:
        needs = f"Finding a leak takes true labels, with {FEWEST} rows in each of two classes."
        if self.quantity:
            needs = f"Finding a leak takes {leaks.FEWEST_VALUES} rows with true values that differ."
        return {} if self.tellers else {"leak": needs}


class InputShortcuts(Flagging):
    lines: list[EditLine]
    cues: list[Edited]
    """Words that were deleted, or corners that were covered."""
    harmless: list[Edited]
    """Edits that should change nothing."""
    column: str
    """Where the texts are."""
    is_named: bool = False

    def flags(self) -> list[Flag]:
        is_text = self.input_kind == "text"
        flags = list(self._words() if is_text else self._corners())
        return flags + [
            Flag(
                kind="instability",
                text=f"{capital(_answer(self))}s change with {each.name}.",
                severity="medium",
                evidence=f"It {moves(self)} for {each.changed}.",
                question=_OVERALL if self.quantity else _LEAST_SURE,
            )
            for each in _moving(self.harmless)
        ]

    @property
    def suspects(self) -> list[Edited]:
        """Words that seem to mislead the model, on evidence that falls short of a flag."""
        flagged = {name for flag in self.flags() for name in flag.features}
        words = self.cues if self.input_kind == "text" else []
        helped = [each for each in words if (each.fixed or 0) > (each.broken or 0)]
        found = [each for each in helped if each.name not in flagged and _chance(each) < LEVEL]
        return sorted(found, key=_chance)

    def _words(self) -> Iterator[Flag]:
        # The third, since each of two classes may have its own give-away.
        leads = sorted((each.marker.lead for each in self.cues if each.marker), reverse=True)
        usual = leads[2] if len(leads) > 2 and not self.is_named else 0
        for each in (each for each in self.cues if each.changed.share >= _MOVES):
            fixed, broken, marker = each.fixed or 0, each.broken or 0, each.marker
            p = _chance(each) * len(self.cues)
            if fixed > broken and p < FLAG_LEVEL:
                text = f"The word “{each.name}” drives {_answer(self)}s, and misleads the model."
                right, wrong = _ways(self)
                more = f"That puts {fixed:,} {right} and {broken:,} {wrong} ({p_value(p)})."
            elif marker and marker.lead >= max(_MARKS_A_CLASS, _STANDS_OUT * usual):
                sides = marker.within, marker.elsewhere
                p = rates_p_value([s.events for s in sides], [s.rows for s in sides])
                if p * _SEARCHED_WORDS >= FLAG_LEVEL:
                    continue
                marked, those = f"the class “{marker.outcome}”", "that class"
                if self.quantity:
                    marked, those = f"a {marker.outcome} {self.quantity.label}", "such texts"
                text = (
                    f"The word “{each.name}” marks out {marked}, and the model relies on it. Check "
                    "that it should."
                )
                more = f"It is in {marker.within} of {those}, and {marker.elsewhere} of the rest."
            else:
                continue
            has = [Filter(on="feature", feature=self.column, op="has", value=each.name)]
            yield Flag(
                kind="shortcut",
                features=[each.name],
                text=text,
                severity="high",
                evidence=f"{_deleting(self, each)} {more}",
                question=Choice(
                    label=f"Show the texts that have “{each.name}”",
                    request=Request(operations=["show"], filters=[*has]),
                ),
            )

    def _corners(self) -> Iterator[Flag]:
        for each in _moving(self.cues):
            yield Flag(
                kind="shortcut",
                features=[each.name],
                text=f"The model relies on {each.name} of the pictures. Look for a mark there.",
                severity="high",
                evidence=f"Covering it {moves(self)} for {each.changed}.",
                question=_OVERALL,
            )


def _chance(word: Edited) -> float:
    """That it puts as many right as wrong, with no allowance for the other words tried."""
    return paired_p_value(word.fixed or 0, word.broken or 0)


def _answer(result: Flagging) -> str:
    return "prediction" if result.quantity else "decision"


def _ways(result: Flagging) -> tuple[str, str]:
    return ("closer", "further off") if result.quantity else ("right", "wrong")


def _changing(result: Flagging) -> str:
    """A heading."""
    if result.quantity:
        return f"Predictions that move by over {real_move(result)}"
    return "Decisions that change"


def _moving(edits: Sequence[Edited]) -> list[Edited]:
    return [each for each in edits if each.changed.interval(FLAG_LEVEL / len(edits))[0] > _MOVES]


def _importance(column: str) -> Choice:
    request = Request(operations=["importance"], features=[column])
    return Choice(label=f"How much does {column} matter?", request=request)


def run_table(job: Job) -> ColumnShortcuts:
    table, rows, named = job.table, job.group(), job.request.features
    parts = [table.groups[table.part_named(name)] for name in named] or table.groups
    most = job.listed(len(named) or 5)
    tellers = leaks.tellers(table, rows, parts, most) if table.has_truth else []
    identifiers = [] if job.request.check else leaks.identifiers(table, rows, parts)
    key = "r2" if table.is_regression else "auc"
    return job.result(
        ColumnShortcuts,
        [rows],
        ran=True,
        lines=[
            ColumnLine.model_validate({"column": t.column, key: t.value, "changed": t.relied.share})
            for t in tellers
        ],
        tellers=tellers,
        identifiers=identifiers,
        columns=len(parts),
        only=job.request.check,
    )


def run_inputs(job: Job) -> InputShortcuts:
    rows, named, only = job.group(), job.request.words, job.request.check
    if named and only in _OF_EDITS:
        raise MeaError("That check edits whole texts. Ask about it, or about those words.")
    if only in _OF_EDITS:
        found, edits = [], cues.text_edits(rows, only)
    elif job.dataset.input_kind == "text":
        if not job.dataset.is_regression:
            watched = job.named_class()
        else:
            watched = SIDES.index(side) if (side := job.named_side()) else None
        found = cues.driving_words(rows, named, watched)
        edits = [] if named or only else cues.text_edits(rows)
    else:
        found, edits = cues.corners(rows), [] if only else cues.picture_edits(rows)
    lines = [
        EditLine(
            edit=e.name,
            rows=e.changed.rows,
            changed=e.changed.share,
            put_right=e.fixed,
            put_wrong=e.broken,
        )
        for e in found + edits
    ]
    return job.result(
        InputShortcuts,
        [rows],
        lines=lines,
        column=str(job.dataset.input_columns[-1]),
        cues=found,
        harmless=edits,
        is_named=bool(named),
        only=only,
    )


def _raised(result: Flagging) -> list[str]:
    return [f"**{escape(flag.text)}** {escape(flag.evidence)}" for flag in result.flags()]


def word_table(result: ColumnShortcuts, request: Request) -> list[str]:
    tellers = {each.column: each for each in result.tellers}
    columns = {
        "Column": lambda line: line.column,
        f"{result.figure} alone": lambda line: str(tellers[line.column]),
        f"{_changing(result)} if shuffled": lambda line: tellers[line.column].relied.cell(),
    }
    which = escape(listing(request.features)) or f"the {count(result.columns, 'column')} it reads"
    if suspects := [each.column for each in result.tellers if each.is_too_good]:
        lead = f"There are **too few rows to tell** whether {escape(listing(suspects))} is a leak."
    elif tellers:
        lead = f"I tried {which} on {tried(result)}, and **found no sign of a leak**."
    else:
        lead = f"I could not look for a leak. {result.unchecked()['leak']}"
    unused = [each.column for each in result.identifiers if each.relied.share < RELIES]
    ids = None if result.identifiers else "No column that I tried looks like an id."
    if unused:
        ids = f"The model barely uses what looks like an id: {escape(listing(unused))}."
    tells, guessing = ("true value's rank", 0) if result.quantity else ("true label", 0.5)
    method = (
        f"The {result.figure} says how well a column alone tells the {tells}, from {guessing} for "
        "guessing to 1, with its 95% interval. It goes by the order of the values or, where that "
        "does better, by bands of them on held-out rows. A weak leak, or one that is spread over "
        "several columns, looks like any other useful column."
    )
    raised = _raised(result)
    return [
        *(raised if result.leaks else [*raised, lead]),
        tabulate(result.lines, columns),
        sentences(method if tellers else None, None if result.only else ids),
    ]


def word_inputs(result: InputShortcuts, request: Request) -> list[str]:
    def table(heading: str, lines: Sequence[EditLine]) -> str:
        right, wrong = _ways(result)
        columns = {
            heading: lambda line: line.edit,
            f"{_changing(result)} (95% interval)": lambda line: line.rate.cell(),
            f"Put {right}": lambda line: line.put_right,
            f"Put {wrong}": lambda line: line.put_wrong,
        }
        return tabulate(lines, columns)

    if result.only in _OF_EDITS:
        return [_word_edits(result), table("Edit", result.lines)]
    is_text = result.input_kind == "text"
    lead = f"Among {tried(result)}, I **found no clear sign of a shortcut**."
    if result.cues:
        first = result.cues[0]
        edit = f"deleting “{escape(first.name)}”" if is_text else f"covering {first.name}"
        lead += f" {capital(edit)} {escape(moves(result))} for {first.changed}."
    found = [*_raised(result), *_word_suspects(result)]
    limit = "a word is a fair reason" if is_text else "a cue elsewhere in a picture is fair"
    return [
        *(_word_named(result) if result.is_named else found or [lead]),
        table(
            "Word deleted" if is_text else "Covered",
            result.lines[: len(result.cues)][: request.top],
        ),
        table("Edit that should not matter", result.lines[len(result.cues) :]),
        f"Only someone who knows the task can say whether {limit}.",
    ]


def _word_suspects(result: InputShortcuts) -> list[str]:
    if not (suspects := result.suspects):
        return []
    names = listing([f"“{escape(each.name)}”" for each in suspects])
    are = "are" if suspects[1:] else "is"
    each = [f"deleting “{escape(word.name)}” {_puts(result, word)}" for word in suspects]
    return [
        f"Among {tried(result)}, **{names} {are} suspect, but unproven**: {'; '.join(each)}. "
        + _why_unproven(result, suspects[0])
    ]


def _why_unproven(result: InputShortcuts, word: Edited) -> str:
    if _chance(word) * len(result.cues) < FLAG_LEVEL:
        return f"It changes too small a share of the {_answer(result)}s for a flag."
    tried = f", allowing for the {len(result.cues)} words tried" if result.cues[1:] else ""
    return f"A flag needs p under {FLAG_LEVEL}{tried}. More labelled texts would settle it."


def _puts(result: Flagging, word: Edited) -> str:
    right, wrong = _ways(result)
    return (
        f"puts {count(word.fixed or 0, _answer(result))} {right} and {word.broken or 0:,} {wrong} "
        f"({p_value(_chance(word))} for that word alone)"
    )


def follow_ups(result: InputShortcuts, request: Request) -> list[Choice]:
    return [
        Choice(
            label=f"Is the word “{each.name}” a shortcut?",
            request=Request(operations=["shortcuts"], words=[each.name], filters=request.filters),
        )
        for each in ([] if result.is_named else result.suspects)
    ]


def _word_named(result: InputShortcuts) -> list[str]:
    """Each word's effect, and then whether it looks like a shortcut."""
    flags, paragraphs = {flag.features[0]: flag for flag in result.flags()}, []
    for each in result.cues:
        name, rate = escape(each.name), each.changed
        lead = (
            f"Deleting “**{name}**” {escape(moves(result))} for **{rate.events:,}** of "
            f"{count(rate.rows, 'text')} with it, among {tried(result)}."
        )
        verdict = "I **found no clear sign** that it is a shortcut."
        if each in result.suspects:
            verdict = f"It is **suspect, but unproven**: that {_puts(result, each)}. "
            verdict += _why_unproven(result, each)
        if flag := flags.get(each.name):
            evidence = flag.evidence.removeprefix(_deleting(result, each))
            verdict = f"**{escape(flag.text)}** {escape(evidence)}"
        paragraphs.append(sentences(lead, verdict))
    return paragraphs


def _word_edits(result: InputShortcuts) -> str:
    def told(edit: Edited) -> str:
        size = f"**{edit.changed.events:,}** of {count(edit.changed.rows, _answer(result))}"
        if result.quantity:
            return f"moves {size} by over {escape(real_move(result))}"
        return f"flips {size}"

    is_of_names = result.only == "names"
    start = "changing " if is_of_names else ""
    clauses = [f"{start}{escape(edit.name)} {told(edit)}" for edit in result.harmless]
    return sentences(
        f"{capital(listing(clauses))}.",
        "**That is too many for an edit that should not matter.**" if result.flags() else None,
        f"The texts are drawn from {about(result)}.",
        "Each was run once for each name, which stood before it." if is_of_names else None,
    )


def _deleting(result: Flagging, word: Edited) -> str:
    return f"Deleting it {moves(result)} for {word.changed}."


def chart_table(result: ColumnShortcuts) -> "charts.Figure | None":
    bars = [(each.column, each.value) for each in result.tellers]
    title = f"How well each column alone tells the {result.truth_is}"
    return charts.compared(title, result.figure, bars, "{:.2f}".format)


def chart_inputs(result: InputShortcuts) -> "charts.Figure | None":
    cue = "without “{}”" if result.input_kind == "text" else "covering {}"
    bars = [(cue.format(each.name), each.changed) for each in result.cues]
    bars += [(each.name, each.changed) for each in result.harmless]
    return rates_chart(_changing(result), bars)


def read_as(request: Request, parts: str) -> str | None:
    if request.check in _OF_EDITS:
        edits = "upper and lower case" if request.check == "case" else request.check
        return f"whether {edits} change its answers"
    if parts:
        return f"whether {parts} is a {'leak' if request.check else 'leak or a shortcut'}"
    return "leaks" if request.check else None


_TAKES = frozenset({"filters", "top", "check", "significance"})

OPERATION = Operation(
    name="shortcuts",
    meaning="leaks and shortcuts",
    read_as=read_as,
    examples=[
        Example("Is the model relying on a shortcut?"),
        Example("Does any column leak the label?", only="table"),
        Example("Is {column} too good to be true?"),
        Example("Is it memorising an id?", only="table"),
        Example("Is the word “{word}” a spurious cue?", only="text"),
        Example("Which give-away words lead to {class}?", only="text"),
        Example("Do typos, capitals or names flip its decisions?", only="text"),
        Example("Could it be reading a watermark?", only="image"),
    ],
    methods=[
        Method(
            about="group",
            inputs=["table"],
            takes=_TAKES | {"features"},
            checks=["leaks"],
            result=ColumnShortcuts,
            run=run_table,
            word=word_table,
            chart=chart_table,
        ),
        Method(
            about="group",
            inputs=["text"],
            takes=_TAKES | CLASS | {"words"},
            checks=["leaks", *_OF_EDITS],
            result=InputShortcuts,
            run=run_inputs,
            word=word_inputs,
            chart=chart_inputs,
            follow_ups=follow_ups,
        ),
        Method(
            about="group",
            inputs=["image"],
            takes=_TAKES,
            checks=["leaks"],
            result=InputShortcuts,
            run=run_inputs,
            word=word_inputs,
            chart=chart_inputs,
        ),
    ],
    prominence=10,
)
