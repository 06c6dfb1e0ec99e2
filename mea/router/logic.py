"""Conditions joined by "and", "or" and "versus", as filters that apply from left to right."""

from itertools import pairwise

from mea.errors import MeaError
from mea.request import Filter
from mea.router.columns import Column
from mea.router.conditions import Condition
from mea.router.tokens import Tokens
from mea.router.values import Options, among

_TANGLED = (
    "That mixes 'and' with 'or' in a way that I cannot apply in one go. "
    "Please ask about one group at a time."
)


def split(
    tokens: Tokens, conditions: list[Condition], compares: bool
) -> tuple[list[Condition], list[Condition]]:
    """The conditions of the group asked about, and of a second one to set beside it.

    `compares` says that the operation can take two groups.
    """
    conditions = sorted(conditions, key=lambda condition: condition.token.start)
    for at, (left, right) in enumerate(pairwise(conditions), 1):
        joint = _joint(tokens, left, right)
        clash = any(_exclusive(earlier, right) for earlier in conditions[:at]) and joint != "or"
        repeats = (
            any(_exclusive(c, right) for c in conditions[:at]) and left.subject != right.subject
        )
        if repeats and (joint == "or" or not compares):  # "men over 40 or women under 30"
            raise MeaError(_TANGLED)
        if compares and (joint == "versus" or clash or (joint == "or" and _is_choice(tokens))):
            first, second = conditions[:at], conditions[at:]
            if len(second) > 1 and _exclusive(*second[:2]):
                break  # A list of three or more is one group.
            if not {c.subject for c in first} & {c.subject for c in second}:
                return first, second
            return _with_shared(first, second), _with_shared(second, first)
    return conditions, []


def flatten(
    tokens: Tokens, conditions: list[Condition], columns: dict[str, Column]
) -> list[Filter]:
    """Raises `MeaError` for a mix that filters applied in order cannot express."""
    clauses = _clauses(tokens, conditions)
    choices = [clause for clause in clauses if len(clause) > 1]
    # Only one "or" can come first. Any other must be turned into a list of exclusions.
    choices.sort(key=lambda clause: _exclusions(clause, columns) is not None)
    rest = [each for clause in clauses if len(clause) == 1 for each in clause[0]]
    for clause in choices[1:]:
        if (excluded := _exclusions(clause, columns)) is None:
            raise MeaError(_TANGLED)
        rest += excluded
    options = sorted(choices[0], key=len, reverse=True) if choices else [[]]
    if any(len(option) > 1 for option in options[1:]):
        raise MeaError(_TANGLED)
    either = [option[0].model_copy(update={"join": "or"}) for option in options[1:]]
    return [*options[0], *either, *rest]


def _clauses(tokens: Tokens, conditions: list[Condition]) -> list[Options]:
    """Clauses that must all hold. Conditions on one column bind tighter than any others."""
    runs: list[tuple[str, Options]] = []
    for at, condition in enumerate(conditions):
        before = conditions[at - 1] if at else None
        joint = _joint(tokens, before, condition) if before else ""
        if before and before.subject == condition.subject:
            opening, options = runs.pop()
            if options == condition.options:  # one category, named in two halves
                runs.append((opening, options))
            elif joint == "or" or _exclusive(before, condition):
                runs.append((opening, options + condition.options))
            else:
                both = [[*left, *right] for left in options[-1:] for right in condition.options]
                runs.append((opening, options[:-1] + both))
        else:
            runs.append((joint, condition.options))
    clauses: list[Options] = []
    chain = 0  # How many of the last clauses a spoken "and" joins: an "or" takes them all.
    for at, (joint, options) in enumerate(runs):
        later = [each for each, _ in runs[at:] if each != "comma"]
        if joint == "or" or (joint == "comma" and later[:1] == ["or"]):
            left = clauses.pop()
            for _ in range(chain):
                left = [[*first, *second] for first in clauses.pop() for second in left]
            options, chain = left + options, 0
        else:
            chain = chain + 1 if joint == "and" else 0
        clauses.append(options)
    return clauses


def _joint(tokens: Tokens, left: Condition, right: Condition) -> str:
    between = tokens[tokens.index(left.token) + 1 : tokens.index(right.token)]
    tags = {token.tag for token in between}
    if any(token.text == "either" for token in between):
        return ""
    return next((tag for tag in ("versus", "or", "and", "comma") if tag in tags), "")


def _is_choice(tokens: Tokens) -> bool:
    """As in "is it better for men or women?"."""
    return tokens.says("better", "worse", "more", "compare") and not tokens.says("many")


def _exclusive(left: Condition, right: Condition) -> bool:
    """Whether no row can pass both, so that "men and women" cannot mean both at once."""
    if left.subject != right.subject:
        return False
    filters = [*left.options[0], *right.options[0]]
    if all(each.op == "==" for each in filters):
        return left.options != right.options and all(
            each.value == 1 or each.feature == filters[0].feature for each in filters
        )
    bounds = [(f.op, f.value) for f in filters if isinstance(f.value, int | float)]
    lows = [value for op, value in bounds if op in (">", ">=", "==")]
    highs = [value for op, value in bounds if op in ("<", "<=", "==")]
    return bool(lows and highs) and max(lows) >= min(highs)


def _with_shared(own: list[Condition], other: list[Condition]) -> list[Condition]:
    """ "Men versus women over 40" compares men over 40 with women over 40."""
    subjects = {condition.subject for condition in own}
    shared = [condition for condition in other if condition.subject not in subjects]
    loose = [Condition(own[-1].token, each.subject, each.options) for each in shared]
    return own + loose


def _exclusions(clause: Options, columns: dict[str, Column]) -> list[Filter] | None:
    """ "A or B" as "not C and not D", where those are all of a column's categories."""
    column = columns.get(str(clause[0][0].feature))
    if column is None or column.kind != "category" or len(column.levels) > 50:
        return None
    wanted = [level for level in column.levels if among(column, [level], False)[0] in clause]
    if len(wanted) != len(clause):
        return None
    return among(column, [level for level in column.levels if level not in wanted], True)[0]
