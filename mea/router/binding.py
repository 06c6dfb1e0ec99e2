"""Deciding which column a quantity is about."""

from collections.abc import Iterable, Iterator

from mea.router.columns import Column
from mea.router.english import THINGS, UNITS, stem
from mea.router.numbers import Period
from mea.router.quantities import Quantity
from mea.router.tokens import PERSON, Token, Tokens
from mea.router.values import TIMES, converts, unit_of
from mea.router.vocabulary import Vocabulary

_BEFORE = {"", "little", "be", "were", "have", "would", "to", "up", "down", "set", "==", "row"}
_BEFORE |= {"it", "they", "id", "not", "each"}
_AFTER = ("little", "from", "for", "to", "they", "it", "up", "down")
_SUBJECT = {*PERSON, "level", "flag", "who", "and", "or", "for", "they", "it", "i", "row", "stop"}
_SUBJECT |= {"versus", "comma", "class", "with"}
_TIES = ("little", "be", "were", "have", "==", "comma", "not", "to", "set", "up", "down")
_OLDEST = 120
_LASTING = [stem(word) for word in ("time", "duration", "term", "tenure", "length")]
_BORROWING = {stem(word) for word in ("borrow", "ask", "request", "apply", "want")}


class Binder:
    """Tries, in order: the words next to the quantity, the condition before, then what is implied.

    `recent` is the column of the turn before, for "what if it were 30 instead?".
    """

    def __init__(self, tokens: Tokens, vocabulary: Vocabulary, recent: Column | None) -> None:
        self.tokens, self.vocabulary, self.recent = tokens, vocabulary, recent
        self.bound: dict[Token, Column] = {}

    def bind(self, at: int) -> tuple[list[Column], Token | None]:
        """The columns that fit equally well, and the token that named them, if one did."""
        quantity = self.tokens[at].value
        for columns, token in self._candidates(at, quantity):
            fitting = _narrow(columns, quantity)
            if fitting and not (
                self._is_a_row(at, fitting, token) or self._is_a_stretch(quantity, fitting, token)
            ):
                fitting = self._named_elsewhere(fitting) or fitting
                self.bound[self.tokens[at]] = fitting[0]
                return fitting, token
        return [], None

    def _is_a_row(self, at: int, columns: list[Column], name: Token | None) -> bool:
        """An id that merely stands near a column: "plot 42 against the amount"."""
        tokens, quantity = self.tokens, self.tokens[at].value
        if name is None or not quantity.is_bare or quantity.lead or tokens.tagged("row"):
            return False
        first, last = sorted((at, tokens.index(name)))
        tied = all(t.tag in _TIES for t in tokens[first + 1 : last])
        following = tokens.at(at + 1)
        shifted = following.tag == "quantity" and following.value.lead == "by"  # "for 28 by six"
        fits = any(_is_within(quantity, column) for column in columns)
        apart = not tied and (tokens.at(at - 1).tag == "would" or not fits)
        return (shifted or apart) and quantity.bounds[0][1] in self.vocabulary.dataset.ids

    def _is_a_stretch(self, quantity: Quantity, columns: list[Column], name: Token | None) -> bool:
        """Columns that were only hinted at, and do not suit: "people under 25", people_liable."""
        if name and (name.hint or name.value).whole:
            return False
        is_beyond = not any(_is_within(quantity, column) for column in columns)
        if name and name.tag in PERSON:
            return is_beyond
        is_scale = all(column.levels or column.high - column.low <= 5 for column in columns)
        if is_beyond and is_scale and not isinstance(quantity.bounds[0][1], Period):
            return True  # "10 days" is no value of a scale of drinking on workdays
        timed = [c for c in self.vocabulary.columns if converts(quantity.unit, c)]
        suits = any(unit_of(c) in TIMES or c is self.vocabulary.age for c in columns)
        return bool(timed) and not suits and (name is None or name.key in THINGS)

    def _named_elsewhere(self, columns: list[Column]) -> list[Column]:
        """Of several, the one that another word picks: the "scored" of "scored two goals"."""
        for token in self.tokens.tagged("column") if len(columns) > 1 else ():
            named = token.value.columns
            if not (token.role or token.value.whole) and len(named) == 1 and named[0] in columns:
                token.role = "GROUP"
                return list(named)
        return []

    def _candidates(
        self, at: int, quantity: Quantity
    ) -> Iterator[tuple[list[Column], Token | None]]:
        tokens, age = self.tokens, [self.vocabulary.age] if self.vocabulary.age else []
        behind, ahead = self._behind(at), self._ahead(at)
        if quantity.of_age and age:
            named = [t for t in (*behind, *ahead) if t.tag == "column" and t.value.columns == age]
            yield age, named[0] if named else None
        adjacent = ahead[:1] if ahead and ahead[0] is tokens.at(at + 1) else []
        for token in (*adjacent, *behind, *ahead):
            if (
                token.tag in ("column", "flag")
                and not token.role
                and not _names_a_row(tokens, token, at)
            ):
                if token.tag == "column" or quantity.bounds in ([("==", 0)], [("==", 1)]):
                    yield token.value.columns, token
                yield list(token.value.counts), token
        said = tokens.at(at - 1).tag == "were" and tokens.at(at - 2).tag in ("level", "people")
        # "Raise the age of the men by 5", or "if the debt of people in York were 10".
        if quantity.lead or (said and tokens.tagged("if")):
            for token in reversed(tokens[:at]):
                if token.tag == "column" and not token.role:
                    yield token.value.columns, token
        if tokens.at(at + 1).tag in ("or", "and") and tokens.at(at + 2).tag == "quantity":
            for token in self._ahead(at + 2)[:1]:  # "2 or 3 children"
                shared = (token.hint or token.value).columns
                yield [c for c in shared if _is_within(quantity, c)], None
        if continued := self._continued(at, quantity):
            yield [continued], None
        for token in (*adjacent, *behind, *ahead):
            if token.hint and not token.role and not _names_a_row(tokens, token, at):
                yield [m.column for m in token.hint.meanings if m.column and not m.level], token
        subject = tokens.at(tokens.seek(at, -1, ("little", "be", "were", "not", "if")))
        about_people = subject.tag in _SUBJECT or subject.text in (
            "many",
            "data",
            "dataset",
            "table",
        )
        about_people |= tokens.at(at + 1).tag in PERSON
        follows_up = subject.tag in ("it", "and", "stop", "asks", "for", "to", "set")
        follows_up &= subject.text not in ("he", "she")
        is_value = subject.tag == "it" or tokens.at(at - 1).text == "at"  # "and at 20?"
        if self.recent and follows_up and (not quantity.is_bare or is_value):
            yield [self.recent], None
        if about_people and age and _could_be_age(tokens, at, subject, age[0]):
            yield age, None
        # The unit alone: "over 24 months". Had the years been an age, it was found above.
        if hint := tokens[at].hint:
            yield (
                [
                    m.column
                    for m in hint.meanings
                    if m.column not in age and m.column and not m.level
                ],
                None,
            )
        if quantity.unit in TIMES:
            timed = (
                c for c in self.vocabulary.columns if converts(quantity.unit, c) and not c.levels
            )
            yield [column for column in timed if column not in age], None
        if any(t.key in _BORROWING for t in tokens[max(at - 3, 0) : at]) and quantity.unit in (
            "",
            "plain",
        ):
            names = self.vocabulary.names.get("amount", ())
            amounts = (n.meaning.column for n in names if n.meaning.column and not n.described)
            yield [c for c in amounts if not quantity.is_bare or _is_within(quantity, c)], None
        if isinstance(quantity.bounds[0][1], Period) or _is_year(quantity, tokens.at(at - 1)):
            yield [column for column in self.vocabulary.columns if column.kind == "date"], None
        if not quantity.is_bare and not quantity.of_age:
            yield from self._last_resorts(quantity)

    def _last_resorts(self, quantity: Quantity) -> Iterator[tuple[list[Column], Token | None]]:
        """A name anywhere in the question, or for a span of time a column named as one."""
        shifts = bool(quantity.direction) or quantity.lead == "by"

        def suiting(columns: Iterable[Column]) -> list[Column]:
            numbers = (c for c in columns if c.kind == "number" and c is not self.vocabulary.age)
            return [c for c in numbers if not c.levels and (shifts or _is_within(quantity, c))]

        for token in self.tokens:
            mention = token.value if token.tag in ("column", "class") else token.hint
            is_name = mention and not token.role and token.tag in ("", "column", "class")
            if is_name and token.key not in THINGS and not token.concept:
                yield suiting([*mention.columns, *mention.counts]), token
        if quantity.unit in TIMES:
            lasting = (name for key in _LASTING for name in self.vocabulary.names.get(key, ()))
            yield suiting(n.meaning.column for n in lasting if n.meaning.column), None

    def _behind(self, at: int) -> list[Token]:
        found = []
        for index in range(at - 1, max(at - 9, -1), -1):
            token = self.tokens[index]
            near = token.text == ":" or (token.tag == "for" and self._links(index, at))
            near |= token.tag in ("for", "from") and self.tokens.at(index + 2).text == "data"
            relative = token.tag == "who" and self.tokens.at(index - 1).tag in ("column", "")
            if token.tag in ("column", "flag") or token.hint:
                found.append(token)
            if token.tag not in _BEFORE and not near and not relative:
                break
        return found

    def _links(self, index: int, at: int) -> bool:
        """Whether "for" or "in" ties the column before it to the quantity."""
        shifts = self.tokens[at].value.lead or self.tokens.at(index + 1).tag == "row"
        return bool(shifts) or (index == at - 1 and not self._ahead(at))

    def _ahead(self, at: int) -> list[Token]:
        """Those that no quantity of their own follows, as in "age 30 glucose 140"."""
        found = []
        for index in range(at + 1, min(at + 6, len(self.tokens))):
            token = self.tokens[index]
            if token.tag == "quantity":
                break
            if token.tag == "column" or token.hint or (token.tag == "flag" and token.value.counts):
                own = self.tokens.at(self.tokens.seek(index, 1, ("little", "be"), most=2))
                if own.tag != "quantity" or own.value.of_age:
                    found.append(token)
            if token.tag not in _AFTER and (token.tag or index > at + 2):
                break
        return found

    def _continued(self, at: int, quantity: Quantity) -> Column | None:
        """The column of "over 20" again, in "over 20 and under 30"."""
        joint = self.tokens.seek(at, -1, ("little", "for", "they", "people", "with"), most=4)
        before = self.tokens.seek(joint, -1, ("column", "comma"), most=2)
        earlier, word = self.tokens.at(before), self.tokens.at(joint)
        if earlier not in self.bound or word.tag not in ("and", "or", "comma", "versus", "instead"):
            return None
        same_way = (
            not quantity.is_exact and earlier.value.bounds[0][0][0] == quantity.bounds[0][0][0]
        )
        return None if same_way and len(quantity.bounds) == 1 else self.bound[earlier]


def _narrow(columns: list[Column], quantity: Quantity) -> list[Column]:
    """Of several columns, those whose kind, unit and range suit the quantity."""
    value = quantity.bounds[0][1]
    columns = list(dict.fromkeys(columns))
    if isinstance(value, Period):
        return [column for column in columns if column.kind == "date"]
    shift = quantity.direction or quantity.lead == "by"
    numeric = [column for column in columns if column.kind == "number"]
    if len(columns) == 1:
        return columns if numeric or columns[0].kind != "flag" or value in (0, 1) else []
    same_unit = [column for column in numeric if unit_of(column) == quantity.unit != ""]
    timed = [column for column in numeric if {unit_of(column), quantity.unit} <= TIMES]
    numeric = same_unit or timed or [column for column in numeric if not column.levels] or numeric
    in_range = [c for c in numeric if (0 if shift else c.low) <= value <= c.high]
    return in_range or numeric or [column for column in columns if column.kind == "date"]


def _is_within(quantity: Quantity, column: Column) -> bool:
    value = quantity.bounds[0][1]
    return not isinstance(value, Period) and column.low <= value <= column.high


def _names_a_row(tokens: Tokens, token: Token, at: int) -> bool:
    """As in "why was loan 12 declined"."""
    plain = tokens[at].value.is_bare and not tokens[at].value.lead
    mention, lead = token.hint or token.value, tokens.at(at - 2)
    vague = token.hint or len(mention.columns) > 1 or lead.tag in ("be", "were") or lead.concept
    partial = not mention.whole and token.text not in UNITS and not tokens.tagged("row")
    return token is tokens.at(at - 1) and plain and partial and bool(vague)


def _could_be_age(tokens: Tokens, at: int, subject: Token, age: Column) -> bool:
    quantity, following = tokens[at].value, tokens.at(at + 1)
    years = [value for _, value in quantity.bounds if not isinstance(value, Period)]
    plausible = bool(years) and age.low / 3 <= max(years) <= _OLDEST
    counts_something = not following.tag and following.text.endswith("s") and not following.concept
    someone = subject.tag in ("who", "i", "row") or subject.text in ("he", "she", "they")
    said_of_someone = someone and tokens.at(at - 1).tag in ("be", "were")
    listed = subject.tag == "comma" and tokens.at(at - 2).tag in ("level", "flag")  # "female, 64,"
    said_of_someone |= listed and following.tag in ("comma", "stop")
    exact = quantity.is_exact and not quantity.unit and not said_of_someone
    plausible &= not tokens[at].text.endswith(("longer", "shorter"))  # "20 years or longer"
    return plausible and quantity.unit in ("", "year") and not exact and not counts_something


def _is_year(quantity: Quantity, before: Token) -> bool:
    year = quantity.bounds[0][1]
    dated = not quantity.is_exact or before.text == "in"
    return dated and isinstance(year, int) and 1900 <= year <= 2100
