"""Finding where a question names the data's columns, categories and classes."""

from collections import defaultdict
from dataclasses import dataclass

from mea.router import english
from mea.router.columns import Column
from mea.router.intents import is_everyday, is_listed
from mea.router.tokens import PERSON, Token, Tokens, tokenize
from mea.router.vocabulary import GLUE, Meaning, Name, Vocabulary

_WIDEST_GAP = 3
_FEW = 4
_FRAMES = ("for", "be", "were", "not", "who", "and", "or", "little", "")
_CROWD = 200  # A key that more names than this share cannot pick one out.
_CLOSE = 0.08  # Readings whose scores are within this are equally good.


@dataclass(frozen=True)
class Mention:
    """`meanings` has several entries where the words fit them equally well."""

    meanings: list[Meaning]
    whole: bool
    negated: bool = False
    """A "not" stands among the words: "education is not Masters"."""
    counts: tuple[Column, ...] = ()
    """Numeric columns that the same words fit less well: NumberOfLoans, beside a flag Loans."""

    @property
    def columns(self) -> list[Column]:
        return list(dict.fromkeys(m.column for m in self.meanings if m.column))


@dataclass(frozen=True)
class _Match:
    first: int
    last: int
    score: float
    meaning: Meaning
    whole: bool
    negated: bool
    words: list[Token]
    weak: bool
    """Made of words that any question might hold, such as "reason" or "years"."""


def mark_mentions(tokens: Tokens, vocabulary: Vocabulary) -> None:
    """Merge each mention into a token tagged column, level, flag or class.

    A weak one stays as it is, with a hint.
    """
    keys = [{} if token.tag == "row" else vocabulary.keys(token) for token in tokens]
    by_span: dict[tuple[int, int, bool], list[_Match]] = defaultdict(list)
    for at, found in enumerate(keys):
        lists = [names for key in found if len(names := vocabulary.names.get(key, ())) <= _CROWD]
        for name in dict.fromkeys(name for names in lists for name in names):
            if match := _match(name, at, tokens, keys, vocabulary):
                by_span[match.first, match.last, match.weak].append(match)
    ranked = [sorted(matches, key=lambda match: -match.score) for matches in by_span.values()]
    taken: set[int] = set()
    chosen = []
    phrases = [each[0] for each in ranked if len(each[0].words) > 1 and not each[0].weak]

    def order(matches: list[_Match]) -> tuple[bool, float, int]:
        """Of equals, that which leaves other names whole: "prior crimes | commit a crime"."""
        best = matches[0]
        cuts = sum(other.first <= best.last and best.first <= other.last for other in phrases)
        return best.weak, -round(best.score, 6), cuts

    for matches in sorted(ranked, key=order):
        span = set(range(matches[0].first, matches[0].last + 1))
        if not span & taken:
            taken |= span
            chosen.append(matches)
    for matches in sorted(chosen, key=lambda each: -each[0].first):
        _mark(tokens, matches)


def _mark(tokens: Tokens, matches: list[_Match]) -> None:
    best = matches[0]
    # Part of a name fits every name with that part, however long the rest: the grammar chooses.
    margin = _CLOSE if best.whole else 0.5
    close = [m for m in matches if best.score - m.score <= margin and m.whole == best.whole]
    # "Women" names a flag Woman, and only otherwise the opposite of a flag Man.
    close = [match for match in close if not match.meaning.negated] or close
    best = close[0]
    meanings = list(dict.fromkeys(match.meaning for match in close))
    others = (m.meaning.column for m in matches if not m.meaning.level)
    counts = tuple(column for column in others if column and column.kind == "number")
    mention = Mention(meanings, best.whole, best.negated, counts)
    # A word that many names share, such as "loan", is a name only if the grammar finds it one.
    if best.weak or (not best.whole and len(mention.columns) > 2 and len(best.words) == 1):
        for token in tokens[best.first : best.last + 1]:
            token.hint = mention
        return
    kinds = [m for m in meanings if m.column and not m.level and m.column.kind != "flag"]
    meaning = kinds[0] if kinds and not best.whole else best.meaning
    column, level = meaning.column, meaning.level
    tag = "level" if level else "flag" if column and column.kind == "flag" else "column"
    tokens.merge(best.first, best.last, tag if column else "class", mention)


def _match(
    name: Name, seed: int, tokens: Tokens, keys: list[dict[str, float]], vocabulary: Vocabulary
) -> _Match | None:
    """Grow a match of `name` both ways from the token at `seed`, over the small words."""
    found: dict[str, tuple[int, float]] = {}

    def take(at: int) -> bool:
        for wanted in (name.keys, name.context):
            if fitting := [key for key in keys[at] if key in wanted and key not in found]:
                key = max(fitting, key=lambda each: (keys[at][each], each))
                found[key] = at, keys[at][key]
                return True
        return False

    take(seed)
    for step in (1, -1):
        at, gap = seed + step, 0
        while 0 <= at < len(tokens) and gap <= _WIDEST_GAP:
            if take(at):
                gap = 0
            elif _may_part(tokens[at], name):
                gap += 1
            else:
                break
            at += step
    own = found.keys() & name.keys
    if not own or any(_is_essential(key) for key in name.keys - own):
        return None
    if own == {"not"} != name.keys:  # "Without" alone does not name the category Without-pay.
        return None
    places = sorted(at for at, _ in found.values())
    first, last = places[0], places[-1]
    worth = {key: vocabulary.weight(key) * sure for key, (_, sure) in found.items()}
    cover = sum(worth[key] for key in own) / sum(map(vocabulary.weight, name.keys))
    words = [tokens[at] for at in places]
    # An everyday word is a whole name only as itself: "worked" does not name Unemployed.
    borrowed = len(words) == 1 and words[0].key not in own and is_everyday(words[0].text)
    whole = own == name.keys and not (borrowed and name.meaning.column)
    meaning = name.meaning
    weak = _is_weak(name, words, whole, len(found) > len(own), cover)
    if meaning.level and whole and tokens.at(first - 1).tag in _FRAMES and _is_framed(words):
        weak = False
    if meaning.column and words[0].text == meaning.column.name.casefold() and not meaning.level:
        weak = weak and is_listed(words[0].text)
    if not whole and not _is_distinct(name, own, cover, vocabulary):
        weak = None if meaning.level or weak is None else True
    if weak is None or _is_another_columns(name, tokens, first, vocabulary):
        return None
    score = sum(found[key][1] * (1 if key in own else 0.9) for key in found) + 0.6 * cover
    score += 0.2 * whole - 0.15 * name.described - 0.1 * bool(name.meaning.level)
    negated = any(tokens[at].tag == "not" for at in range(first, last) if at not in places)
    return _Match(first, last, score, name.meaning, whole, negated, words, weak)


def _is_framed(words: list[Token]) -> bool:
    """A category that is also a question's word, where only a category fits: "for separated"."""
    return all(word.concept and word.text.endswith("ed") for word in words) and not any(
        word.concept in ("predict", "label", "mistake", "hide") for word in words
    )


def _is_distinct(name: Name, own: set[str], cover: float, vocabulary: Vocabulary) -> bool:
    """Whether part of a name is enough: "farming" for Farming-fishing, but not any odd word."""
    if name.described:
        rare = (key for key in own if len(vocabulary.names[key]) <= _FEW)
        return any(key not in english.UNITS for key in rare)
    level = name.meaning.level
    return not level or cover > 0.45 or tokenize(level.label).at(0).key in own


def _may_part(token: Token, name: Name) -> bool:
    """Whether `token` may stand between two words of the name."""
    if name.meaning.level and token.tag in ("not", "==", "comma", "set"):
        return token.text != ","
    if name.meaning.column is None:
        return token.tag == "little"
    plain = not token.tag and not token.concept and token.key in english.HARMLESS
    inner = len(name.keys) > 3 and token.tag == "or"  # "critical account or loans elsewhere"
    return token.tag in GLUE or plain or inner


def _is_essential(key: str) -> bool:
    """A number, a comparison or a negation cannot be left out of a name."""
    return key in ("<", ">", "not") or key.lstrip("-").replace(".", "").isdecimal()


def _is_weak(
    name: Name, words: list[Token], whole: bool, in_context: bool, cover: float
) -> bool | None:
    """None where the words are no mention of the name at all."""
    meaning = name.meaning
    telling = [w for w in words if not w.tag and len(w.text) > 1 and not is_everyday(w.text)]
    telling = [word for word in telling if word.key not in english.GENERIC]
    telling += [word for word in words if word.text == "hr" and meaning.level]
    if meaning.column and meaning.column.kind == "flag" and not whole:
        telling = [w for w in telling if w.key not in english.THINGS]  # not all guests are repeats
    if meaning.column is None:
        numeric = whole and len(words) > 1
        return False if telling or numeric or (whole and _is_plain(words[0], True)) else None
    if (
        meaning.level
        and not in_context
        and not telling
        and all(w.value or w.text in english.UNITS for w in words)
    ):
        return False if whole and words[0].tag == "ordinal" else None
    if telling or (in_context and (whole or len(words) > 2)):
        return False
    if (
        meaning.level
        and not whole
        and not in_context
        and all(w.key in english.HARMLESS for w in words)
    ):
        return None  # "paid it back" is not the category "all paid back at this bank"
    if len(words) > 1 and cover > 0.4 and any(_is_plain(word) for word in words):
        return False
    if whole and (len(words) > 1 or _is_plain(words[0])) and not meaning.level:
        return False
    if meaning.level:
        fits = whole and all(_is_plain(word) and len(word.text) > 1 for word in words)
        return not fits if all(word.tag in ("", *PERSON) for word in words) else None
    return True if all(word.value is None for word in words) else None


def _is_plain(token: Token, is_class: bool = False) -> bool:
    """Whether a word is free to be a name, having no job of its own in a question."""
    taken = token.concept or token.text in english.UNITS
    generic = token.key in english.GENERIC and not is_class
    return token.tag in ("", "people") and not taken and not generic


def _is_another_columns(name: Name, tokens: Tokens, first: int, vocabulary: Vocabulary) -> bool:
    """Whether what looks like the class ">50K" is a condition: "capital gain over 50k"."""
    if name.meaning.column is not None:
        return False
    if tokens.at(first - 1).text == "how":  # "how good is the model"
        return tokens[first].tag == "" and is_everyday(tokens[first].text)
    before = tokens.seek(first, -1, ("little", "be", "were"))
    if before < 0 or tokens[first].key not in ("<", ">"):
        return False
    names = vocabulary.names.get(tokens[before].key, ())
    return any(n.meaning.column and n.meaning.column.kind == "number" for n in names[:_CROWD])
