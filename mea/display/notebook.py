"""An answer as HTML that runs no script and fetches nothing, in the colours of its notebook."""

import base64

from mea.rendering.drawing import drawing
from mea.rendering.pages import markdown, page
from mea.results import Answer


def html(answer: Answer) -> str:
    return page(
        "display/notebook.html",
        text=markdown(answer.text),
        pictures=[base64.b64encode(each).decode() for each in answer.pictures()],
        charts=[drawing(figure) for figure in answer.charts()],
    )
