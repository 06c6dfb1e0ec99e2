"""One reason as a person reads it: which way a value is off, and what other rows have."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row, plain_value
from mea.inputs.tabular.naming import Naming, name_column
from mea.models.decision import Floats
from mea.request import HIGH
from mea.results import Part, Principal
from mea.words import MISSING, class_label, grouped_alike, is_figure, rounded

_ONE_WAY = 2  # times what values on the other side gain


def as_reason(row: Row, part: int, draws: range, gains: Floats) -> Part:
    """`gains` says, for each of the `draws`, how far its value for the part undoes the decision.

    The direction is read from those, since a value can be below the average and still too high.
    """
    group, naming = row.table.groups[part], naming_of(row, part)
    column = row.masker.frame[group.columns[0]].iloc[1:]
    own = plain_value(column.iloc[-1])
    is_single = len(group.columns) == 1
    is_missing = is_single and own in (None, naming.missing)
    is_coded = naming.codes or group.columns[0] in row.table.schema.encoded
    if is_single and is_quantity(column) and not is_coded and not _is_flag(column):
        numbers = column.to_numpy(float, na_value=np.nan)
        numbers = np.where(numbers == naming.missing, np.nan, numbers)
        told = _as_number(numbers[-1], numbers[:-1], np.array(draws) - 1, gains, naming)
    else:
        told = _as_category(row, part, naming)
    if is_missing:
        told |= {"direction": "missing", "value": MISSING}
    return row.parts[part].model_copy(update={"label": naming.label, **told})


def word_reason(
    part: Part,
    claim: Principal,
    *,
    name: Callable[[str], str] = str,
    text: Callable[[str], str] = str,
) -> str:
    """A phrase such as "debt (too high at 27; approved cases typically have 16)".

    It has no verb, since a name such as "employment since" agrees with none. `name` and `text` are
    applied to the column's name and to the user's other words, so that a caller can mark them.
    """

    def shown(value: str | None) -> str:
        is_category = part.direction in ("category", "missing") and value != MISSING
        is_quoted = is_category and not is_figure(value)
        return f"“{text(str(value))}”" if is_quoted else text(str(value))

    own, level = shown(part.value), level_of(part, claim)
    own = f"{level} at {own}" if level else own
    own += ", which was assumed" if part.assumed else ""
    other = claim.compared_with and text(class_label(claim.compared_with))
    undoes = f"bring the prediction {'down' if claim.side == HIGH else 'up'}"
    if part.direction is None:
        undoes = undoes if claim.side else "count against this decision"
        beside = f"both higher and lower values would {undoes}"
    elif part.share is None:
        cases = f"{other} cases" if other else "cases with another decision"
        cases = "other cases" if claim.side else cases
        beside = f"{cases} typically have {shown(part.typical)}"
    else:  # That most of the other cases are no different would seem to refute the reason.
        values = {"low": "higher", "high": "lower"}.get(part.direction, "some other")
        undoes = undoes if claim.side else f"count more towards {other or 'another decision'}"
        beside = f"{values} values {undoes}"
    return f"{name(part.label)} ({own}; {beside})"


def level_of(part: Part, claim: Principal) -> str | None:
    """How a number is off. It is "too" high or low only where the decision is unwanted."""
    if part.direction not in ("low", "high"):
        return None
    return f"too {part.direction}" if claim.favourable is False else part.direction


def naming_of(row: Row, part: int) -> Naming:
    """Columns whose descriptions start alike keep their full names."""
    table, name = row.table, row.table.groups[part].name
    naming = name_column(name, table.descriptions.get(name, ""))
    others = (name_column(*each) for each in table.descriptions.items() if each[0] != name)
    if any(other.label == naming.label for other in others):
        return Naming(table.labels[name], naming.unit, naming.codes, naming.missing)
    return naming


def _is_flag(column: pd.Series) -> bool:
    return bool(column.dropna().isin((0, 1)).all())


def _as_number(
    own: float, others: Floats, tried: np.ndarray, gains: Floats, naming: Naming
) -> dict[str, Any]:
    known = others[~np.isnan(others)]
    if not len(known):
        value = _with_unit(rounded(own), naming)
        return {"direction": "category", "value": value, "typical": MISSING}
    median = float(np.quantile(known, 0.5, method="nearest"))
    sides = {"low": others > own, "high": others < own, "category": np.isnan(others)}
    gained = {way: gains[side[tried]].sum() for way, side in sides.items()}
    direction: str | None = max(gained, key=gained.__getitem__)
    if np.isnan(own) or direction == "category":  # What counts is whether there is a value.
        typical = MISSING if len(known) < len(others) / 2 else _with_unit(rounded(median), naming)
        value = _with_unit(rounded(own), naming)
        return {"direction": "category", "value": value, "typical": typical}
    differ = sides[str(direction)]
    shows = median > own if direction == "low" else median < own
    if _ONE_WAY * min(gained["low"], gained["high"]) > max(gained.values()):
        direction, shows = None, True
    digits = next((n for n in range(3, 12) if rounded(own, n) != rounded(median, n)), 3)
    value, typical = grouped_alike(rounded(own, digits), rounded(median, digits))
    return {
        "direction": direction,
        "value": _with_unit(value, naming),
        "typical": _with_unit(typical, naming),
        "share": None if shows else float(differ.mean()),
    }


def _as_category(row: Row, part: int, naming: Naming) -> dict[str, Any]:
    group, codes = row.table.groups[part], row.masker.codes[1:, part]
    commonest = int((codes == np.bincount(codes[:-1]).argmax()).argmax())

    def shown(at: int) -> str:
        values = [plain_value(row.masker.arrays[name][1:][at]) for name in group.columns]
        if len(values) == 1 and isinstance(code := values[0], int | float):
            return naming.codes.get(code) or group.show(values)
        return group.show(values)

    is_shared = codes[commonest] == codes[-1]
    return {
        "direction": "category",
        "value": shown(-1),
        "typical": shown(commonest),
        "share": float((codes[:-1] != codes[-1]).mean()) if is_shared else None,
    }


def _with_unit(figure: str, naming: Naming) -> str:
    return f"{figure}%" if naming.unit == "%" else f"{figure} {naming.unit}".strip()
