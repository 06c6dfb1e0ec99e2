"""The ways in which English says that something pushed a prediction.

Named groups count as checked words, so they hold nothing that makes a claim of its own.
"""

import re

_UP = (
    r"increas\w+|rais\w+|boost\w*|elevat\w+|improv\w+|lift\w*|heighten\w+|strengthen\w+|"
    r"enhanc\w+|bolster\w*|amplif\w+|inflat\w+|"
    r"add\w*(?= (?:(?:an?|\w+ly|some|further|small|slight|moderate|modest|minor|significant|little|"
    r"about|[$€£]?[\d.,]+(?: [a-z]+)?|percentage|points?) ){0,3}(?:to|risk)\b)"
)
_DOWN = (
    r"reduc\w+|lower(?:ed|ing|s|(?= (?:the|their|his|her|your|it)\b))|decreas\w+|diminish\w+|"
    r"weaken\w+|cut(?:s|ting)?|lessen\w+|(?:detract|subtract)\w*(?= (?:\S+ ){0,3}from)|dampen\w*|"
    r"mitigat\w+|temper(?:ed|ing|s)|depress(?:ed|ing|es)|erod\w+|suppress\w+"
)
_VERB = rf"(?:(?P<up>{_UP})|(?P<down>{_DOWN}))"
CHANCE = r"probability|likelihood|chances?|odds|risk"
OUTPUT = (
    rf"{CHANCE}|prediction|score|confidence|success|outlook|estimate|prospects|case(?= for)|ǂ+|"
    r"\w+worthiness|(?<=predicted )(?:outcome|value|performance|\w+ility|\w+ness)"
)
_OBJECT = rf"{OUTPUT}|it|them"
_GAP = r"(?:[^\s,;]+ ){0,5}?"
_WORD = r"[^\s,;]++ ?"  # Whole, or a match that fails tries every way of cutting it up.
_OF = rf"(?: (?:of|for|that) (?!\d)((?:(?!by |and |compared ){_WORD}){{1,9}}))?"
_CLASS = rf"((?:(?!by |and ){_WORD}){{1,6}})"
_DEGREE = r"(?:(?:\w+ly|much|further|even|back|somewhat|a little|a bit) )?"
_NOT_A_VERB = r"(?<!\bthe )(?<!\btheir )(?<!\ban )(?<!\ba )(?<!\bof )(?<!\bsuggest )"
_EFFECT = (
    r"(?:impact|effect|contribut|influence|factor|driver|outlook|role|signal|shap|push|weight)"
)
_PERSON = r"(?:them|you|him|her|the (?:customer|applicant|patient|borrower))\b"
_MORE = r"(?:(?P<up>more)|(?P<down>less)) (?P<likely>likely)"

EXACT = tuple(
    map(
        re.compile,
        (
            # raised the probability
            rf"{_NOT_A_VERB}(?!(?<=this )\w+ed (?:{OUTPUT}))\b{_VERB} ({_GAP})({_OBJECT})\b{_OF}",
            # the probability was raised
            rf"\b()({OUTPUT}|it){_OF} ?(?:was|is|were|are) {_DEGREE}(?=\w+ed\b){_VERB}"
            r"(?<=ed)(?!(?<=elevated) )",
            # the probability fell
            rf"\b()({CHANCE}|prediction|ǂ+){_OF} ?(?:(?P<up>rises|rose|climbs|climbed)|"
            r"(?P<down>falls|fell|drops|dropped))\b(?! (?:short|within|in|into|between)\b)",
            # pushed the probability up
            rf"\b(?P<verb>(?:push|pull|dr[aio]|br[io]|nudg|mov|shift|kee?p|h[eo]ld)\w*) ({_GAP})"
            rf"({_OBJECT}){_OF} ?{_DEGREE}(?:(?P<up>up|upwards?|high(?:er)?)|"
            r"(?P<down>down|downwards?|low(?:er)?|back(?! up| towards?)))\b",
            # pushed up the probability
            r"\b(?P<verb>(?:push|pull|dr[aio]|br[io]|nudg|h[eo]ld)\w*) (?:(?P<up>up)|"
            r"(?P<down>down)) "
            rf"({_GAP})({OUTPUT})\b{_OF}",
            # led to a higher probability
            r"\b(?P<verb>contribut\w+|led|lead\w*|result\w+|translat\w+|associated|linked) "
            rf"{_DEGREE}(?:to|in|into|with) (?:an? |the |their )?{_DEGREE}"
            r"(?:(?P<up>higher|increased|elevated|greater)|(?P<down>lower|reduced|decreased)) "
            rf"({_GAP})({OUTPUT})\b{_OF}",
            # made default more likely; made them more likely to default
            rf"\bma(?:de|kes?|king) {_CLASS}{_MORE}(?! to )",
            rf"\bma(?:de|kes?|king) {_GAP}{_MORE} to {_CLASS}",
            # pushed it towards default
            r"\b(?P<verb>(?:push|pull|point|mov|nudg|tip|tilt|lean|count|weigh|work|shift|steer|"
            r"sway|dr[io]v|sp(?:eak|oke)|argu|contribut)\w*) "
            rf"{_GAP}(?:(?P<up>towards?|in favou?r of)|(?P<down>away from|against)) "
            rf"(?!{_PERSON}){_CLASS}",
        ),
    )
)
"""Each has a group "up" or "down". Its other groups end with: words before, noun, class."""

SIGNED = re.compile(
    r"(?!(?<=this )\w+ive )\b(?:(positive|upward)|negative|downward)(?:ly)? "
    rf"(?:(?:\w+ ){{0,2}}{_EFFECT}|affect|pressure|pull|direction|side\b|one\b)|"
    rf"\b(?:{_EFFECT}|affect)\w* (?:\w+ ){{0,3}}(?:(positive)|negative)(?:ly|(?! \w))|"
    r"\b(?:small|smaller|slight|minor|modest|strong|major|clear) (?:(positive|plus)|negative|minus)"
    r"(?! \w)\b"
)
AIMED_AT = re.compile(rf"\w*(?: \w+ly)? (?:to|on|for|towards?) {_CLASS}")
WELCOME = re.compile(
    r"\b(?:(help(?:ed|ing|s)(?! (?:to )?(?:offset|reduc|lower|keep|push|driv|tip|explain))|"
    r"(?:boost|lift|edge)\b|"
    r"benefit(?:ed|ted|s)|beneficial|(?:an?|slight|small|minor|modest) (?:benefit|advantage)\b|"
    r"in (?:their|his|her|your|the \w+'s) favou?r\b(?! of)|"
    rf"favou?rabl[ey] {_EFFECT}|(?:contribut|weigh)\w+ favou?rably|"
    r"strengthen\w+ (?:their|his|her|your) (?:profile|case|application))|"
    r"hurt\w*|harm(?:ed|ing|ful)|detrimental|hinder(?:ed|ing|s)|hamper\w+|undermin\w+|worsen\w+|"
    r"penali[sz]\w+|drag on|weigh\w* (?:on|down)|(?:adverse|unfavou?rabl[ey])\w* "
    rf"(?:{_EFFECT}|affect)|"
    r"weaken\w+ (?:their|his|her|your) (?:profile|case|application)|"
    r"(?:rais\w+|add\w+(?: to)?|reinforc\w+) (?:\w+ )?(?:concerns?|doubts?)|"
    rf"(?:work|weigh|count)\w* (?:\w+ ){{0,2}}against (?={_PERSON}|the [a-z]))"
)
"""Good for the person if its group matches, and else bad."""
RISKY = re.compile(
    r"\b(?:(protective(?! factors)|risk-(?:reducing|lowering|decreasing)|mitigating factor\b)|"
    r"risk-(?:increasing|raising|elevating)|(?:an?|minor|major|key|another) risk factor\b)"
)
"""Against the risk if its group matches."""
RISK_AT_LARGE = re.compile(r"\b(?:(higher|greater|increased)|lower|reduced) (?:\w+ )?risk")
AGREES = re.compile(
    r"\b(?:support(?:ed|s|ing| for| to)|reinforc\w+|favou?r(?:s|ed|ing)|argu\w+ for|"
    rf"contribut\w+ (?:\w+ ){{0,2}}to) {_CLASS}|\bsupporting evidence"
)
LIKEWISE = re.compile(
    r"\b(?:also|further|similarly) (?:played an? (?:\w+ )?role|contributed)\b|\bfollowed by\b|"
    r"\bcompound(?:ed|ing|s) (?:by|th)|\badding to this\b|\bthe same (?:direction|way)\b|"
    r"\b(?:as|so) (?:did|does|do)\b|"
    r"\banother (?:\w+ )?factor\b|\bsimilar (?:effect|impact|influence)"
)
CONTRARY = re.compile(
    r"\b(?:offset|outweighed|countered|counterbalanced|counteracted|tempered|mitigated) by\b|"
    r"\b(?:offset|counter(?:act|balanc)?)\w* (?:some of )?(?:this|that|these|them)\b|"
    r"\bthe (?:opposite|other) (?:direction|way)\b|\bopposite effect"
)
INFINITIVE = re.compile(r"\b(?:enough|expected|known|thought) to (?:\w+ly )?$")
DENIED = re.compile(
    r"(?:\b(?:not|no|never|hardly|neither|nor|without)|n't|"
    r"\b(?:fail\w*|little|nothing|unable|insufficient|too \w+) to)"
    r" (?:(?:\w+ly|to|an?|any|in|enough|much|real|clear|meaningful|significant|"
    r"have|give|offer|provide|push|pull|work|go) ){0,3}$"
)
