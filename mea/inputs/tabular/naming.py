"""What a column is called in a sentence, with its unit and categories, from its description."""

import re
from dataclasses import dataclass, field

from mea.words import shorten

UNITS = (
    "years|months|weeks|days|hours|minutes|seconds|kilomet(?:er|re)s|kms?|miles|met(?:er|re)s|"
    "mm hg|mmhg|mm|cm|kg per square metre|kg|grams|mg/dl|mmol/l|mu u/ml|micro-units per ml|"
    "dm|dollars|euros|pounds|usd|eur|gbp|percent|%"
)
_UNIT = re.compile(rf"(?:\bin |\(|, )({UNITS})(?=\)|[,;]| \(|$)", re.IGNORECASE)
_UNIT_IN_NAME = re.compile(rf"(?:_in_|_| \()({UNITS})\)?$", re.IGNORECASE)
_CODE = re.compile(r"(?:^|(?<=[(,;:] )|(?<=\()|(?<= or ))(\d+) ?[:=] ?")
_FLAG = re.compile(r"one.hot|^[01] if\b|^whether\b", re.IGNORECASE)
_NOT_A_NAME = re.compile(r"\d+ ?(if|=|:)|(one.hot|if|is|are|does|has)\b", re.IGNORECASE)
_CONDITION = re.compile(r"\b1 if ([^,;(]*[^,;( ])")
_SCALE = re.compile(r"\bfrom 1\b\D* to (\d+)")
_MISSING = re.compile(r"(-?\d+) (?:stands for|means) (?:an? )?(?:missing|unknown)")
_LONGEST = 64
_QUESTION = re.compile(r"(?:how|who|what|where|when|whether|which) ")
_PERSON = "(?:applicant|borrower|client|customer|debtor|employee|patient|person|student)"
_OWNER = re.compile(rf"^{_PERSON}['’]s | of the {_PERSON}$")
_HEAD = re.compile(r"(\w+)\W*(?: (?:of|in|as|at|on|per|for|with|since|to|from) .*)?$")
_PLURAL = re.compile(r"[a-z]+[^sui\W]s|children|people")


@dataclass(frozen=True)
class Naming:
    label: str
    unit: str = ""
    codes: dict[float, str] = field(default_factory=dict)
    """The category that each number stands for."""
    missing: float | None = None
    """The number that stands for no measurement."""

    def with_unit(self, figure: str) -> str:
        unit = self.unit
        if figure == "1" and unit.endswith("s") and unit.islower():
            unit = unit[:-1]
        return f"{figure}{'' if unit in ('', '%') else ' '}{unit}"


def name_column(name: str, description: str) -> Naming:
    text = " ".join(description.split()).rstrip(".").removeprefix(f"{name}: ")
    codes = _codes(text)
    unit = "" if codes else _unit(name, text)
    missing = _MISSING.search(text)
    return Naming(_label(name, text, unit), unit, codes, float(missing[1]) if missing else None)


def noun_phrase(label: str, yours: bool = False) -> str:
    """A label as the subject of a sentence: "the loan duration", or "your loan duration"."""
    if label.startswith("how many "):
        return label.replace("how many", "the number of", 1)
    if _QUESTION.match(label):
        return label if label.startswith("how ") else f"the answer to {label}"
    own = _OWNER.sub("", label)
    return f"your {own}" if yours and " of the " not in own else f"the {label}"


def to_be(label: str) -> str:
    """The verb that agrees with `noun_phrase(label)`."""
    head = _HEAD.search(label)
    is_plural = head and _PLURAL.fullmatch(head[1]) and not _QUESTION.match(label)
    return "are" if is_plural else "is"


def tidy(text: object) -> str:
    """Someone's words on one short line, unable to close the quotation marks around them."""
    return shorten(" ".join(re.sub(r'[“”"]', "'", str(text)).split()), 80) or "blank"


def spaced(name: str) -> str:
    return re.sub(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).strip()


def _label(name: str, text: str, unit: str) -> str:
    """The start of the description if that will serve, and else the column's own name."""
    if condition := _CONDITION.search(text):
        head = f"whether {condition[1]}"
    else:
        head = _UNIT.split(text)[0] if unit else text
        head = re.sub(r"^(?:[Tt]he|An?) ", "", re.split(r"[:;,(]", head)[0].strip())
        head = re.sub(r" in(?: [A-Z]\w+)+$", "", head) if unit else head  # the unit, spelt out
    if head and len(head) <= _LONGEST and not _NOT_A_NAME.match(head):
        return _lower(tidy(head))
    head = spaced(_UNIT_IN_NAME.sub("", name).rstrip(" %") if unit else name) or name
    # A one-word name may be a code, such as Mjob, that is known only as it is spelt.
    as_spelt = head == name and (" " not in name or re.search("[.!?]", name))
    return tidy(head) if as_spelt else _lower(tidy(head))


def _unit(name: str, text: str) -> str:
    if found := _UNIT.search(text) or _UNIT_IN_NAME.search(name):
        return "%" if found[1].lower() == "percent" else found[1]
    if scale := _SCALE.search(text):
        return f"out of {scale[1]}"
    return "%" if name.endswith("%") else ""


def _lower(label: str) -> str:
    """Capitals that only start a sentence or a title are dropped; those of BMI are kept."""
    start = r"\b[A-Z](?=[a-z]+\b)" if label.istitle() else r"^[A-Z](?=[a-z]+\b)"
    return re.sub(start, lambda letter: letter[0].lower(), label)


def _codes(text: str) -> dict[float, str]:
    if _FLAG.search(text):
        return {0: "no", 1: "yes"}
    before, *pieces = _CODE.split(text)
    if len(pieces) < 4 or re.search(r"\bfrom $", before):  # the two ends of a scale
        return {}
    names = [re.sub(r"([,;.]| or)*$", "", piece.strip()).strip() for piece in pieces[1::2]]
    if names[-1].count(")") > names[-1].count("("):
        names[-1] = names[-1].rpartition(")")[0]
    return {float(code): _lower(tidy(name)) for code, name in zip(pieces[::2], names, strict=True)}
