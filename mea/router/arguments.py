"""What an operation takes besides rows: how many, which metric, which columns, for whom."""

from typing import Literal

from mea import words
from mea.request import Metric, Request
from mea.router.english import THINGS, UNSURE, stem
from mea.router.rows import is_whole
from mea.router.tokens import PERSON, Token, Tokens
from mea.router.vocabulary import Vocabulary

TAKE_COLUMNS = {"importance", "statistic", "describe", "sweep", "mask_effect", "interactions"}
TAKE_COLUMNS |= {"ranking"}
NEED_COLUMNS = {"statistic", "sweep", "mask_effect"}
COMPARE_GROUPS = {"score", "statistic", "count", "predict", "labels", "previous"}

_METRICS: dict[Metric, str] = {
    "precision": "precision",
    "recall": "recall sensitivity",
    "f1": "f1",
    "auc": "auc roc auroc",
    "confusion": "confusion specificity",
    "accuracy": "accuracy accurate accurately correct correctly right often",
}
_READERS: dict[Literal["customer", "analyst"], str] = {
    "customer": "customer client applicant patient borrower layperson layman",
    "analyst": "analyst expert scientist auditor regulator specialist technical engineer",
}
_LENGTHS: dict[Literal["short", "long"], str] = {
    "short": "short shorter shorten brief briefer briefly concise",
    "long": "long longer detailed detail expand fuller",
}
_LISTED = ("feature", "reason", "mistake", "interact", "flip", "affect")
_BETWEEN = ("and", "most", "least", "main", "top", "more", "of", "the", "example", "worst")
_LOW_END = "lowest smallest youngest shortest fewest least bottom ascending"


def read_presentation(tokens: Tokens, request: Request) -> None:
    """How many to list, and for whom. Read first, so that "top 3" is never a condition."""
    writes = tokens.says("story", "write", "explain", "rewrite", "word", "tell") or len(tokens) < 7
    for at, token in enumerate(tokens):
        if is_whole(token) and token.value > 0 and _counts_items(tokens, at):
            request.top, token.role = token.value, "NUM"
        lead = tokens.at(tokens.seek(at, -1, ("little", ""), most=3))
        addressed = lead.text in ("for", "to", "am") or tokens.at(at - 2).text == "tell"
        ends = tokens.at(at + 1).tag not in ("with", "who", "number", ">", "<")
        for reader, names in _READERS.items():
            named = token.text in names.split() and token.tag in ("", "person")
            if named and addressed and writes and (ends or tokens.says("story")):
                request.reader, token.role = reader, "READER"


def _counts_items(tokens: Tokens, at: int) -> bool:
    if tokens[at].text == "one":  # Seldom a count: "one thing that misleads", "the first one".
        asked = tokens.at(at - 1).text in ("top", "me", "show", "list", "name", "just", "only")
        return asked and tokens.at(at + 2).tag != "row"  # "only one of rows 3 and 7"
    if tokens.at(at - 1).text in ("top", "first", "bottom"):
        return True
    if tokens.at(at - 1).tag in (">", "<", ">=", "<=", "by", "to", "column", "between"):
        return False
    paired = tokens.at(at - 1).tag == "and" and is_whole(tokens.at(at - 2))
    if tokens.at(at + 1).tag == "and" or paired:
        return False
    if tokens.at(at - 1).text in ("me", "show", "list") and tokens.at(at + 1).key in THINGS:
        return tokens.at(at + 1).text.endswith("s")  # "give me 3 loans"
    at += 1
    ranked = tokens.at(at).text.endswith(("most", "least", "est"))
    ranked |= tokens.at(at).concept == "important"
    while tokens.at(at).text in _BETWEEN or tokens.at(at).concept in ("important", "typical"):
        at += 1
    noun = tokens.at(at)
    listed = noun.concept in _LISTED or noun.text in ("words", "options", "ways", "pairs", "inputs")
    return ranked or listed or (noun.tag == "people" and not tokens.says("similar", "compare"))


def read_split(tokens: Tokens, request: Request, target: str | None) -> None:
    """The column of "by sex" or "for each purpose", and the target for "per class"."""
    measures = tokens.says("accurate", "metric", "average", "many", "count")
    if tokens.says("sweep", "affect", "sort", "hide", "meant", "range") and not measures:
        return
    for at, token in enumerate(tokens):
        lead = tokens.at(tokens.seek(at, -1, ("little",), most=2))
        grouped = tokens.at(at + 1).text in ("groups", "group") or lead.text == "different"
        splits = lead.tag in ("by", "each", "between") or grouped
        paired = lead.tag == "between" and tokens.at(at + 1).tag == "and"
        if token.tag in ("column", "flag") and not token.role and splits and not paired:
            request.by = token.value.columns[0].name
            token.role = "GROUP"
        elif lead.tag in ("by", "each") and token.key in ("class", "label") and measures:
            request.by = target


def read_arguments(tokens: Tokens, request: Request, vocabulary: Vocabulary) -> list[str]:
    """Returns what to ask back, where a name fits several columns."""
    operations = set(request.operations)
    said = {stem(token.text) for token in tokens if not token.role and token.value is None}
    if operations & {"score", "previous"}:
        metrics = [name for name, cues in _METRICS.items() if said & set(map(stem, cues.split()))]
        exact = [name for name in metrics if name != "accuracy" or tokens.says("accuracy")]
        request.metric = (exact or metrics)[0] if len(exact or metrics) == 1 else None
    if operations & {"narrative", "previous"}:
        lengths = [n for n, cues in _LENGTHS.items() if tokens.says(*cues.split())]
        request.length = lengths[0] if lengths else None
        if request.length and tokens.says("too", "less"):
            request.length = "short" if request.length == "long" else "long"
    else:
        request.reader = None
    if "ranking" in operations:
        is_low = tokens.says(*_LOW_END.split()) != tokens.says(*UNSURE)
        request.order = "lowest" if is_low else "highest"
    one_row = bool(request.row_ids) or bool(tokens.tagged("it"))
    if not operations & {*TAKE_COLUMNS, "previous"} and not (one_row and "show" in operations):
        return []
    named = _named_columns(tokens, operations, one_row)
    for token in named:
        token.role = "COL"
    mentions = [token.value or token.hint for token in named]
    request.features = list(dict.fromkeys(mention.columns[0].name for mention in mentions))
    of_age = tokens.says("old", "oldest", "youngest")
    if not named and of_age and vocabulary.age and operations & {"statistic", "show", "ranking"}:
        request.features = [vocabulary.age.name]
    several = [[column.name for column in m.columns] for m in mentions if len(m.columns) > 1]
    return [f"Which column do you mean: {words.listing(names[:6], 'or')}?" for names in several]


def _named_columns(tokens: Tokens, operations: set[str], one_row: bool) -> list[Token]:
    free = [token for token in tokens if not token.role]
    if operations == {"previous"}:
        return [token for token in free if token.tag == "column"]
    named = [token for token in free if token.tag == "column"]
    if "ranking" in operations:
        return named
    if not (named and operations & {"statistic"}):
        levels = ("flag", "level") if one_row or "statistic" not in operations else ("flag",)
        named = [token for token in free if token.tag in ("column", *levels)]
    if named:
        return named
    # Failing those, a column whose name is an everyday word: "what does reason mean?"
    hinted = [t for t in free if t.hint and t.hint.columns and t.tag not in PERSON]
    if operations & NEED_COLUMNS:
        hinted = [token for token in hinted if token.hint.whole or not (token.concept or token.tag)]
        return sorted(hinted, key=lambda token: not token.hint.whole)[:1]
    asked = tokens.says("mean", "define") or (
        tokens.says("how", "does") and not tokens.says("feature")
    )
    return [token for token in hinted if token.hint.whole and asked][:1]
