"""Which stretch of a question supposes something, and which only says what is predicted."""

from mea.router.tokens import PERSON, Token, Tokens

_SUBJECTS = ("row", "it", "they", "i")
_TAKING = ("away", "off", "remove", "removed")
_OFFERING = ("will", "offer", "agre", "plan", "readi", "happi", "abl", "prepar")
_DOUBTING = ("tell", "know", "see", "check", "gauge", "assess", "wonder", "say", "out", "ask")


def mark_senses(tokens: Tokens) -> None:
    """Settle words with two uses: the "if" of "predicting if", the "it" of "how likely is it"."""
    for at, token in enumerate(tokens):
        before = tokens.at(at - 1 - (tokens.at(at - 1).text in ("me", "us")))
        verb = before.concept == "predict" and before.text.endswith(("ing", "ine", "ide", "icts"))
        if token.text == "if" and (verb or before.text in _DOUBTING):
            token.tag = "whether"
        elif token.text == "say" and before.text not in ("let", "lets", "", ","):
            token.tag = ""
        elif token.text == "it" and tokens.at(at + 1).text in ("for", "that", "take"):
            token.tag = "little" if before.tag in ("be", "would") else token.tag
        elif token.tag == "not" and tokens.at(at + 2).text == "why":  # "I do not see why"
            token.tag, token.text = "little", "just"
        elif token.tag == "number" and before.tag == "not" and tokens.at(at - 3).text == "why":
            tokens[at - 1 : at + 1] = token, before  # "Why wasn't 12 approved?" is about row 12.
        elif token.tag == "outside" and not any(t.tag == "number" for t in tokens[at : at + 4]):
            token.tag = "not"
        elif token.text in _TAKING and (tokens.at(at + 1).tag == "number" or _is_off(tokens, at)):
            token.tag, token.text = "down", "minus"  # "took away two", "remove 2"
        elif token.text == "quit" and tokens.at(at + 1).text.endswith("ing"):
            token.tag, token.text = "not", "stopped"
        elif token.text == "mean" and tokens.at(at + 1).tag in ("stop", "by", "for", "=="):
            token.text = "signify" if tokens.says("does", "do") else token.text


def _is_off(tokens: Tokens, at: int) -> bool:
    """The "off" of "knock 6 months off"."""
    return tokens[at].text == "off" and any(t.tag == "number" for t in tokens[max(at - 2, 0) : at])


def supposed(tokens: Tokens) -> set[Token]:
    """The tokens that say how rows would be, as against which rows are meant."""
    found: set[Token] = set()
    one_row = bool(tokens.tagged("row", "it"))
    state = ""  # "subject" from an "if" until its verb, and then "supposed"
    for at, token in enumerate(tokens):
        before, after = tokens.at(at - 1), tokens.at(at + 1)
        if token.tag == "if":
            state = "subject"
            outright = one_row or token.text != "if" or before.text in ("what", "happens", "and")
        elif token.tag == "stop" or _opens_question(tokens, at) or _hides(tokens, at):
            state = ""
        elif state == "subject":
            verb = token.tag in ("were", "set") or (outright and token.tag in ("be", "have"))
            verb |= token.text in ("got", "received", "took", "bought")
            subject = token.tag in _SUBJECTS and token.text not in ("these", "those")
            subject &= outright or after.tag not in ("be", "have")  # "if they are over 40"
            swallowed = token.tag == "level" and {"were", "was"} & set(token.text.split())
            subject |= (
                outright and token.tag in ("column", "flag") and before.tag in ("if", "little")
            )
            subject |= outright and token.text in ("nobody", "no one")
            subject |= one_row and before.tag == "if"  # "if we had asked row 3 for a guarantor"
            if (verb and before.tag not in ("who", "have")) or subject or swallowed:
                state = "supposed"
            elif outright and (before.tag in PERSON or before.text == "everyone") and not token.tag:
                state = "supposed"  # "what if everyone worked 40 hours"
        elif state == "supposed" and token.tag == "for" and token.text in ("for", "among"):
            if before.tag in ("quantity", "level", "flag") and after.tag != "row":
                state = ""
        elif not state and (_would(tokens, at) or _commands(tokens, at) or _offers(tokens, at)):
            state = "supposed"
        if state == "supposed" and not _is_owner(tokens, at):
            found.add(token)
    return found


def _is_owner(tokens: Tokens, at: int) -> bool:
    """The group in "if the debt of women rose" and "if we raised men's income" picks rows."""
    token, before, after = tokens[at], tokens.at(at - 1), tokens.at(at + 1)
    if token.tag not in ("level", "flag") or tokens.tagged("row"):
        return False
    link = tokens.seek(at, -1, ("people", "for", "with", "who"), most=3)  # "of people in York"
    link = at - 1 if before.text in ("for", "among") else link
    owned = tokens.at(link - 1) if tokens.at(link).text in ("of", "for", "among") else after
    if owned is after and before.tag not in ("if", "up", "down", "set"):
        return False
    return owned.tag == "column" and not {*owned.value.columns} & {*token.value.columns}


def _opens_question(tokens: Tokens, at: int) -> bool:
    token, before = tokens[at], tokens.at(at - 1)
    asks = token.tag == "asks" or token.text in ("would", "will", "show", "predict")
    return asks or (before.tag == "comma" and token.tag in ("would", "be", "for"))


def _hides(tokens: Tokens, at: int) -> bool:
    unseen = tokens[at].tag == "not" and tokens.at(at + 1).text in ("see", "know")
    return unseen or tokens[at].concept == "hide"


def _would(tokens: Tokens, at: int) -> bool:
    """As in "would row 12 be approved with a guarantor", or "give row 12 a guarantor"."""
    if tokens[at].tag not in ("row", "it"):
        return False
    given = tokens.at(at - 1).text in ("give", "make", "put", "move") and tokens.at(at - 2).tag in (
        "stop",
        "and",
    )
    return (given or tokens.says("would", "instead")) and not any(
        t.concept == "hide" for t in tokens[at:]
    )


def _offers(tokens: Tokens, at: int) -> bool:
    """As in "row 3 is willing to take a shorter loan"."""
    verb = tokens[at].key in _OFFERING and tokens.at(at + 1).tag == "to"
    return verb and any(token.tag in ("row", "it") for token in tokens[:at])


def _commands(tokens: Tokens, at: int) -> bool:
    """As in "set education to Masters", but not "the data set"."""
    before = tokens.at(at - 1)
    opens = before.tag in ("stop", "comma", "and") or before.text in (
        "now",
        "then",
        "please",
        "after",
    )
    moves = tokens[at].text in ("move", "adding", "giving") and not tokens.tagged("people")
    opens |= moves and before.tag == "would"
    return (tokens[at].tag == "set" or moves) and opens and tokens.at(at + 1).tag != "stop"


def under_whether(tokens: Tokens, at: int) -> bool:
    """Whether the token is in a clause such as "when predicting whether they are ill"."""
    for index in range(at - 1, -1, -1):
        token = tokens[index]
        if token.tag in ("stop", "comma", "asks"):
            break
        if token.tag == "whether" or (token.concept == "predict" and token.text.endswith("ing")):
            return True
    return False
