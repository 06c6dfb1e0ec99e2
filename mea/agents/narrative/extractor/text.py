"""A narrative cut into sentences and clauses, with names and quotations masked.

Masking comes first so that a column called "raised the probability" is never read as a claim.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mea.agents.narrative.extractor.lexicon import GLUE, WORD, keywords
from mea.agents.narrative.facts import Facts, Feature
from mea.inputs.tabular.naming import spaced, tidy
from mea.quantity import Quantity

FEATURE, POSITIVE, OTHER, QUOTE = "■▲▼◆"
PREDICTED = "ǂ"  # a letter, so that a regressor's target reads as one word

_PLAIN = str.maketrans({"’": "'", "−": "-", "*": " "} | dict.fromkeys("■▲▼◆ǂ", "?"))
_QUOTED = re.compile(r'“([^“”]*)”|"([^"]*)"')
_BEFORE_A_CLASS = re.compile(
    r"(?:(?:probability|likelihood|chances?|score|favou?r) (?:of|for)|towards?|away from|"
    r"(?:those|factors|counted|weighed|pointed|counts|counting) against|made|makes|making|"
    r"supported|"
    r"(?:case|text|picture) as|(?:decision|prediction|answer)(?: \w+ (?:this| *) \w+)? "
    r"(?:is|was)) $"
)
_END = re.compile(r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!\bapprox)[.!?]+[\"”)]*(?=\s|$)|\n")
_ASIDE = (
    r"(?:(?:likely|possibly|perhaps|probably|presumably|potentially) )?"
    r"(?:because|since|given|due to|suggest\w*|indicat\w*|reflect\w*|signal\w*|impl[yi]\w*|"
    r"align\w*|consistent with|unlike|unsurprising|"
    r"as (?!well|did |does |do |it (?:\w+ly )?\w+ the |an? "
    r"\w+ (?:factor|influence)))"
)
_BREAK = re.compile(
    r"[;:—()]|,(?!\d{3})| [-–] |"
    rf"(?<!likely)(?<!possibly)(?<!perhaps) (?={_ASIDE}|compared |but |while |whereas |though |"
    # What follows these is about this case again, even at the end of an aside.
    r"and (?:thus|therefore|so) |that (?:\w+ly )?\w+ed (?:their|his|her) )"
)
_STARTS_ASIDE = re.compile(rf"\s*(?:(?:which|this|and) (?:\w+ )?)?{_ASIDE}(?![■▲▼◆\d])")
_GENERAL = re.compile(
    r"\b(?:generally|typically|(?<!ly )often|usually|normally|tends?|known|can|could|"
    r"(?:may|might)(?! have (?:\w+ly )?(?:hurt|helped))|"
    r"(?<!was )(?<!were )(?:associated|linked)(?![^,;]* predicted)|correlat\w+|sometimes|"
    r"historically)\b"
)
_A_VALUE = re.compile(r"(?:an? )?(?:value|rated|rating|level)(?: of|:| ?=)? ?\d")
_RECORDED_AS = re.compile(r"(?:same|ed|ing|them|it|case|patient|customer|student) $")


def without_markup(text: str) -> str:
    """Markdown's emphasis, code marks, headings' marks and list markers claim nothing."""
    text = re.sub(r"(?m)^[ \t]*(?:[-*•]|#+|\d{1,2}[.)])[ \t]+", "", text)
    return re.sub(r"(?<![\w*])(\*{1,3}|`)(?=\S)([^*`\n]+)\1", r"\2", text)


class Span(NamedTuple):
    start: int
    end: int


class Text:
    """`plain` is lower case and masked, and lines up with `original` character for character."""

    def __init__(self, original: str, facts: Facts) -> None:
        self.original = original
        self.plain = "".join(letter.lower()[0] for letter in original).translate(_PLAIN)
        self.named: dict[Span, Feature] = {}
        self.quoted: dict[Span, str] = {}
        self._read = bytearray(len(original))
        self._mask_quotations(facts)
        if facts.row and (
            row := re.search(rf"\brow {re.escape(facts.row.lower())}(?=\s)", self.plain)
        ):
            # Its number is no figure to check, and any other row's stays unchecked.
            self.plain = (
                self.plain[: row.start()] + "case".rjust(len(row[0])) + self.plain[row.end() :]
            )
        if not facts.spelt_out:
            self._mask_names(facts)
        if facts.quantity:
            self._mask_quantity(facts, facts.quantity)

    def __getitem__(self, span: tuple[int, int]) -> str:
        return self.original[span[0] : span[1]].strip()

    def sentences(self) -> list[Span]:
        ends = [end.end() for end in _END.finditer(self.plain)]
        spans = map(Span, [0, *ends], [*ends, len(self.plain)])
        return [span for span in spans if WORD.search(self[span])]

    def clauses(self, sentence: Span) -> list[Span]:
        """Those that speak of this case, without the asides on why, or on the world at large."""
        kept, start, in_aside = [], sentence.start, False
        breaks = [found.span() for found in _BREAK.finditer(self.plain, *sentence)]
        for end, after in [*breaks, (sentence.end, sentence.end)]:
            aside = _STARTS_ASIDE.match(self.plain, start, end)
            if aside and aside[0].strip() == "as":
                aside = None if _RECORDED_AS.search(self.plain[:start][-12:]) else aside
            bracketed = in_aside and self.plain[start - 1] == "("
            bracketed &= not _A_VALUE.match(self.plain, start, end)
            general = _GENERAL.search(self.plain, start, end)
            if self.plain[start:end].strip():
                # "..., largely because they had no failures" is how an opening gives a reason.
                reason = re.search(r"(?:largely|primarily|mainly|mostly) $", self.plain[:start])
                in_aside = bool(general or bracketed or (aside and not reason))
                kept += [] if in_aside else [Span(start, end)]
            start = after
        return kept

    def take(self, pattern: re.Pattern[str], span: Span) -> Iterator[re.Match[str]]:
        """Find `pattern`, and count what its named groups match as checked."""
        for found in pattern.finditer(self.plain, *span):
            for name in pattern.groupindex:
                self.mark(found.span(name))
            yield found

    def named_in(self, span: Span) -> bool:
        """Whether a feature is named there."""
        return any(span.start <= at.start < span.end for at in self.named)

    def mark(self, *spans: tuple[int, int]) -> None:
        for start, end in spans:
            self._read[start:end] = b"\1" * (end - start)

    def unmark(self, span: Span) -> None:
        self._read[span.start : span.end] = bytes(span.end - span.start)

    def unchecked(self, span: Span) -> list[str]:
        """The words and signs that were neither checked nor mere glue."""
        tokens = re.compile(r"[^\W_]+|■+|▲+|▼+|◆+|[^\s\w.,;:()'—–-]").finditer(self.plain, *span)
        return [self[t.span()] for t in tokens if t[0] not in GLUE and not self._read[t.start()]]

    def _mask(self, span: Span, mask: str) -> None:
        start, end = span
        self.plain = self.plain[:start] + mask * (end - start) + self.plain[end:]

    def _mask_quotations(self, facts: Facts) -> None:
        features = {tidy(feature.name).casefold(): feature for feature in facts.features}
        features |= {feature.label.casefold(): feature for feature in facts.features}
        classes = {tidy(name).casefold(): OTHER for name in facts.others}
        classes[tidy(facts.positive).casefold()] = POSITIVE
        values = {name.casefold() for f in facts.top for name in (f.category, f.usual) if name}
        for found in _QUOTED.finditer(self.original):
            span, name = Span(*found.span()), (found[1] or found[2] or "").casefold()
            # American usage puts the sentence's own stop inside the quotation marks.
            known = name in features or name in classes or name in values
            stop = name[-1] if found[2] and not known and name.endswith((".", ",")) else ""
            if stop:
                self._mask(Span(span.end - 1, span.end), stop)
                span, name = Span(span.start, span.end - 1), name[:-1]
            before = self.plain[max(0, span.start - 50) : span.start]
            # A class, a column and a category can all be called "yes"; the words before decide.
            is_class = _BEFORE_A_CLASS.search(before)
            is_value = name in values and re.search(r"(?:\(|\b(?:as|is|shows|of|at) )$", before)
            introduced = re.search(rf"\b{facts.noun}s? $", before)
            if name in features and (
                introduced or not (is_value or (is_class and name in classes))
            ):
                self.named[span] = features[name]
                self._mask(span, FEATURE)
            elif name in classes and (is_class or name not in values):
                self.quoted[span] = name
                self._mask(span, classes[name])
            elif found[1] is not None or name in values:
                self.quoted[span] = name
                self._mask(span, QUOTE)

    def _mask_quantity(self, facts: Facts, quantity: Quantity) -> None:
        """Its names, unless they could mean a feature or are glue, and its units after a number."""
        of_features = keywords(" ".join(f"{f.name} {f.label}" for f in facts.features))
        label = quantity.label.lower()
        head = re.split(r" (?:of|in|per|for|at|on|to) |,| \(", label)[0].rpartition(" ")[2]
        for name in (label, spaced(quantity.name).lower(), head):
            if keywords(name) - of_features or (" " in name and name == label):
                for found in re.finditer(rf"(?<!\w){re.escape(name)}(?!\w)", self.plain):
                    self._mask(Span(*found.span()), PREDICTED)
                    self.mark(found.span())
        for written in (quantity.show, quantity.amount):
            if units := re.split(r"\d", written(1))[-1].lower().translate(_PLAIN):
                for found in re.finditer(rf"(?<=\d){re.escape(units)}", self.plain):
                    self.mark(
                        *(w.span() for w in re.compile(r"\S+").finditer(self.plain, *found.span()))
                    )

    def _mask_names(self, facts: Facts) -> None:
        """Longest first. A single everyday word is left to be judged in its context."""
        names = {name: f for f in facts.features for name in (spaced(f.name), f.name)}
        names |= {feature.label: feature for feature in facts.features}
        for name in sorted(names, key=len, reverse=True):
            plain = "".join(letter.lower()[0] for letter in name).translate(_PLAIN)
            if (
                plain in self.plain
                and keywords(name)
                and not re.fullmatch("[a-z]+", spaced(name).lower())
            ):
                for found in re.finditer(rf"(?<!\w){re.escape(plain)}(?!\w)", self.plain):
                    self.named[Span(*found.span())] = names[name]
                    self._mask(Span(*found.span()), FEATURE)
