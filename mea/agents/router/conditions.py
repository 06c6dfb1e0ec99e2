"""The grammar of conditions and changes: which rows are meant, and how they would differ."""

from contextlib import contextmanager
from collections.abc import Iterator
from dataclasses import dataclass

from mea import words
from mea.agents.router import scopes, values
from mea.agents.router.binding import Binder
from mea.agents.router.columns import Column
from mea.agents.router.english import VAGUE
from mea.agents.router.mentions import Mention
from mea.agents.router.quantities import Quantity
from mea.agents.router.tokens import PERSON, Token, Tokens
from mea.agents.router.values import Options
from mea.agents.router.vocabulary import Meaning, Vocabulary
from mea.errors import MeaError
from mea.request import Change

_LINKS = ("", "little", "be", "were", "have", "would", "to", "==", "it", "they", "from")
_ABOUT_COLUMNS = (
    "important",
    "affect",
    "hide",
    "sweep",
    "interact",
    "describe",
    "average",
    "signify",
)
_ABOUT_COLUMNS += (
    "use",
    "count",
    "difference",
    "stand",
    "feature",
    "depend",
    "meaning",
    "by",
    "each",
)
_VERBS = ("up", "down", "set")


@dataclass
class Condition:
    token: Token
    subject: str
    """The column's name, or "label" or "prediction"."""
    options: Options


class Conditions:
    """Reads what it can, gives each token that it used a role, and notes what it could not read."""

    def __init__(self, tokens: Tokens, vocabulary: Vocabulary, recent: Column | None) -> None:
        self.tokens = tokens
        self.found: list[Condition] = []
        self.changes: list[Change] = []
        self.doubts: list[str] = []
        self._supposed = scopes.supposed(tokens)
        self._binder = Binder(tokens, vocabulary, recent)
        self._last: Column | None = None
        for at, token in enumerate(tokens):
            if token.tag == "quantity":
                self._read_quantity(at)
        for at, token in enumerate(tokens):
            if token.tag == "column" and not token.role:
                self._read_column(at)
            elif token.tag in ("level", "flag") and not token.role and self._picks_rows(at):
                self._read_level(at)

    def read_remaining_levels(self) -> None:
        """For when the operation has no use for them as columns."""
        for at, token in enumerate(self.tokens):
            if token.tag in ("level", "flag") and not token.role:
                self._read_level(at)

    def add(self, token: Token, subject: str, options: Options) -> None:
        token.role = "GROUP"
        self.found.append(Condition(token, subject, options))

    @contextmanager
    def _noting_doubts(self, token: Token) -> Iterator[None]:
        try:
            yield
        except MeaError as doubt:
            self.doubts.append(str(doubt))
            token.role = token.role or ("CHANGE" if token in self._supposed else "GROUP")

    def _read_quantity(self, at: int) -> None:
        token, quantity = self.tokens[at], self.tokens[at].value
        if self._is_replaced(at):
            return
        columns, name = self._binder.bind(at)
        if not columns:
            return
        verb = self._verb(at, quantity)
        direction = quantity.direction or (verb.tag if verb and verb.tag != "set" else "")
        with self._noting_doubts(token):
            if quantity.lead == "from" and (verb or token in self._supposed):
                quantity = Quantity([("==", quantity.bounds[-1][1])], quantity.unit, "to")
            if quantity.lead == "by" or (direction and quantity.lead != "to"):
                token.role = "CHANGE"
                if not direction:
                    raise MeaError(f"Should {columns[0].name} go up or down by that much?")
                self.changes.append(values.shift(columns[0], quantity, direction))
            else:
                quantity.negated ^= self._take_negation(name)
                changed = bool(verb) or (token in self._supposed and self._is_settable(token))
                self._keep(token, columns[0], values.compare(columns[0], quantity), changed)
        self._doubt_between(columns)
        for part in filter(None, (name, verb)):
            part.role = token.role

    def _is_settable(self, token: Token) -> bool:
        """ "If they were over 40" supposes, but "if they are over 40" picks out."""
        return (
            token.value.is_exact
            or self.tokens.says("were", "row")
            or bool(self.tokens.tagged("row"))
        )

    def _verb(self, at: int, quantity: Quantity) -> Token | None:
        """The "raise" of "raise it by 5", or the "rise" of "a 5 point rise"."""
        if quantity.direction or not (quantity.is_exact or quantity.lead == "from"):
            return None
        if not quantity.lead:
            before = self.tokens.at(self.tokens.seek(at, -1, ("little", "row", "it", "column")))
            adjacent = self.tokens.at(at - 1) is before or self.tokens.at(at - 1).text == "of"
            after = self.tokens.at(at + 2)
            if self.tokens.at(at + 1).tag == "column" and after.tag in ("up", "down"):
                return after if self.tokens.at(at + 3).tag != "column" else None
            return before if before.tag in ("up", "down") and adjacent else None
        for token in reversed(self.tokens[:at]):
            if token.tag in _VERBS or token.tag == "stop":
                return token if token.tag in _VERBS else None
        return None

    def _is_replaced(self, at: int) -> bool:
        """The old value, in "30 instead of 40" and "from Private to Federal"."""
        before = self.tokens.at(self.tokens.seek(at, -1, ("little", "for", "be"), most=3))
        leaves = before.tag == "from" or "from" in self.tokens[at].text.split()
        leaves &= self.tokens.at(at + 1).tag == "to"
        if (before.tag == "instead" or leaves) and self.tokens[at] in self._supposed:
            self.tokens[at].role = "CHANGE"
            if before.tag in ("instead", "from"):
                before.role = "CHANGE"
        return bool(self.tokens[at].role)

    def _read_column(self, at: int) -> None:
        """Conditions without a number: "no pregnancies", "income is missing", "BMI doubled"."""
        tokens, token = self.tokens, self.tokens[at]
        column = token.value.columns[0]
        before = tokens.at(tokens.seek(at, -1, ("little", "be", "it", "they", "have"), most=3))
        beyond = tokens.seek(at, 1, ("be", "were", "not", "little"), most=4)
        near = {each.tag: each for each in (tokens.at(beyond), before) if not each.role}
        one_row = bool(tokens.tagged("row", "it"))
        if scale := near.get("twice") or near.get("half"):
            action, size = ("increase", 100) if scale.tag == "twice" else ("decrease", 50)
            self.changes.append(
                Change(feature=column.name, action=action, value=size, percent=True)
            )
            token.role = scale.role = "CHANGE"
        elif (missing := near.get("missing")) and not column.one_hot:
            negated = self._take_negation(missing) or self._take_negation(token)
            options = [[values.where(column.name, "!=" if negated else "==", None)]]
            with self._noting_doubts(token):
                self._keep(token, column, options, token in self._supposed)
            missing.role = token.role
        elif column.kind == "number" and column.low <= 0 and before.tag == "not":
            if not (
                before.text == "without"
                and (one_row or tokens.says("predict", "accurate"))
                and tokens.at(tokens.seek(at, -1, ("not", "little"))).tag not in PERSON
            ):
                before.role = "GROUP"
                self._keep(
                    token, column, [[values.where(column.name, "==", 0)]], token in self._supposed
                )
        elif (
            before.text in VAGUE
            and not before.text.endswith("est")
            and self._describes_people(before)
        ):
            self.doubts.append(
                f"What counts as {before.text} for {column.name}? Please give a value."
            )
            token.role = before.role = "GROUP"
        elif column.often_zero and self._is_had(at) and token not in self._supposed:
            self.add(token, column.name, [[values.where(column.name, ">", 0)]])
        if token.role:
            self._doubt_between(token.value.columns)

    def _describes_people(self, word: Token) -> bool:
        before = self.tokens.at(self.tokens.seek(self.tokens.index(word), -1, ("little", "")))
        return before.tag in ("with", "for") or (
            before.tag == "have" and not self.tokens.tagged("versus")
        )

    def _is_had(self, at: int) -> bool:
        before = self.tokens.at(self.tokens.seek(at, -1, ("little", "be"), most=3))
        ends = self.tokens.at(at + 1).tag in ("stop", "and", "or", "comma", "be", "would")
        whose = self.tokens.at(self.tokens.seek(at, -1, ("little", "be", "with", "have", "were")))
        had = before.tag in ("with", "have") or before.text == "had"
        return (
            ends
            and had
            and (whose.tag in (*PERSON, "who", "they", "level") or whose.text == "many")
        )

    def _picks_rows(self, at: int) -> bool:
        """False of "how important is MissedPayments", where the flag is what is asked about."""
        tokens, token = self.tokens, self.tokens[at]
        before = tokens.at(tokens.seek(at, -1, (*_LINKS, "column")))
        if before.text == "without" and tokens.tagged("row", "it"):
            return False
        if not tokens.says(*_ABOUT_COLUMNS):
            return True
        listed = before.tag in ("and", "or", "versus") and bool(self.found or self.changes)
        marked = before.tag in (*PERSON, "for", "with", "who", "not") or bool(before.role) or listed
        follows = tokens.at(at + 1).tag in (*PERSON, "quantity", "who", "with")
        return marked or follows or token.value.negated or token in self._supposed

    def _read_level(self, at: int) -> None:
        token = self.tokens[at]
        if self._is_replaced(at):
            return
        meanings = self._choose(token.value)
        column = meanings[0].column
        assert column is not None
        levels = [m.level or column.levels[0] for m in meanings if m.column is column]
        negated = meanings[0].negated ^ token.value.negated ^ self._take_negation(token)
        negated ^= self._take_answer(at, column)
        negated |= self._continues_negation(at, column)
        with self._noting_doubts(token):
            options = values.among(column, list(dict.fromkeys(levels)), negated)
            self._keep(token, column, options, token in self._supposed)
        for other in self.tokens[max(at - 6, 0) : at + 4]:  # "education changed from … to Masters"
            if other.tag == "column" and column in other.value.columns:
                other.role = other.role or token.role
        for other in (self.tokens.at(at - 1), self.tokens.at(at + 1)):  # the "loans" of "car loans"
            if other.tag == "column" and not other.value.whole:
                other.role = other.role or token.role
        self._doubt_between([meaning.column for meaning in meanings if meaning.column])
        if meanings[0].guessed:
            self.doubts.append(
                f"{column.name} holds 0 and 1, and nothing says which is {token.text}. Ask again "
                f"with '{column.name} is 1' or '{column.name} is 0', or describe the column."
            )
        token.value = Mention(meanings, token.value.whole, negated)

    def _choose(self, mention: Mention) -> list[Meaning]:
        """Of a category that several columns have, that of a column named elsewhere."""
        named = [c for token in self.tokens.tagged("column") for c in token.value.columns]
        meanings = [
            m for m in mention.meanings if m.column and (m.level or m.column.kind == "flag")
        ]
        return [m for m in meanings if m.column in (*named, self._last)] or meanings

    def _take_negation(self, token: Token | None) -> bool:
        if token is None:
            return False
        at = self.tokens.seek(self.tokens.index(token), -1, (*_LINKS, "for", "with"), most=6)
        negation = self.tokens.at(at)
        if negation.tag != "not" or negation.role or self.tokens.at(at - 1).text == "why":
            return False
        negation.role = "GROUP"
        return True

    def _take_answer(self, at: int, column: Column) -> bool:
        """Whether a flag, or a dummy column, is followed by "is false" or "= 0"."""
        answer = self.tokens.at(self.tokens.seek(at, 1, ("be", "were", "==", "set", "to"), most=4))
        said = answer.value.bounds if answer.tag == "quantity" else answer.text
        no = said in ("false", "no", [("==", 0)])
        if (column.kind != "flag" and not column.one_hot) or answer.role:
            return False
        if said == "no" and self.tokens.at(self.tokens.index(answer) + 1).tag in ("flag", "column"):
            return False
        if no or said in ("true", "yes", [("==", 1)]):
            answer.role = "GROUP"
        return no

    def _continues_negation(self, at: int, column: Column) -> bool:
        """ "Not in sales or farming" means neither."""
        joint, earlier = self.tokens.at(at - 1), self.tokens.at(at - 2)
        same = earlier.tag == "level" and earlier.value.negated and column is self._last
        if same and joint.tag in ("or", "comma"):
            joint.tag = "and"
        return same and joint.tag == "and" and joint.text != "but"

    def _keep(self, token: Token, column: Column, options: Options, changed: bool) -> None:
        self._last = column
        if changed:
            token.role = "CHANGE"
            self.changes.append(values.as_change(column, options))
        else:
            self.add(token, column.name, options)

    def _doubt_between(self, columns: list[Column]) -> None:
        names = list(dict.fromkeys(column.name for column in columns))
        if len(names) > 1:
            self.doubts.append(f"Which column do you mean: {words.listing(names[:6], 'or')}?")
