"""The table of operations in docs/questions.md. Run this module to write it again."""

import re
from pathlib import Path

from mea.operations import OPERATIONS
from mea.operations.definition import ANY_INPUT
from mea.rendering.figures import table
from mea.request import Request
from mea.words import capital

PAGE = Path(__file__).parents[2] / "docs" / "questions.md"
WORDS = {
    **{"row": 12, "other_row": 7, "number": 3, "cut_off": 0.3, "term": "recall"},
    **{"decision": "declined", "class": "declined", "other_decision": "approved"},
    **{"column": "income", "other_column": "debt", "by": "region"},
    **{"condition": "age over 40", "change": "age were 40"},
    **{"word": "dull", "replacement": "great", "area": "the top left"},
}
NEEDS = {
    **{"labels": "`target`", "concepts": "`concepts`", "outputs": "probabilities or scores"},
    **{"probabilities": "probabilities", "cut_off": "scores for two classes"},
    **{"estimates": "probabilities or values"},
    **{"reference": "`reference`", "challenger": "`challenger`"},
}


def line(operation):
    kinds = [f"{kind}s" for kind in ANY_INPUT if kind in operation.inputs]
    inputs = "All" if len(kinds) == len(ANY_INPUT) else capital(" and ".join(kinds))
    return [
        f"`{operation.name}`",
        capital(operation.meaning),
        operation.examples[0].question.format_map(WORDS),
        ", with ".join([inputs, *(NEEDS[need] for need in operation.needs if need in NEEDS)]),
        ", ".join(name for name in Request.model_fields if name in operation.fields),
    ]


def page():
    header = ["Kind", "Answers", "For example", "Input", "Takes"]
    kinds = table(header, map(line, OPERATIONS.values()))
    place = r"(?s)(?<=writes this table -->\n).*(?=<!-- end of the table)"
    return re.sub(place, lambda _: f"\n{kinds}\n\n", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
