"""An audit as one HTML file, which fetches nothing and runs no script."""

from collections.abc import Mapping

from mea.operations.answering import charts, word
from mea.operations.audit import Checked, heading
from mea.rendering.drawing import drawing
from mea.rendering.pages import markdown, page
from mea.results import Answer


def report(checked: Checked, record: Mapping[str, str]) -> str:
    sections = {}
    for title, answer in checked.answers.items():
        alone = [answer.model_copy(update={"findings": [each]}) for each in answer.findings]
        sections[title] = [
            (
                _html(each),
                [*map(drawing, charts(each))],
            )
            for each in alone
        ]
    return page(
        "audit/report.html",
        flags=checked.flags,
        sections=sections,
        skipped=checked.skipped,
        record=record,
        heading=heading,
    )


def _html(answer: Answer) -> str:
    text = word(answer.findings, answer.request, None)
    if answer.request.metric:  # It is asked for its curve, and its table is in the report already.
        text = text.partition("\n\n")[0]
    return markdown(text)
