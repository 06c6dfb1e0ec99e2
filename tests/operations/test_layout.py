"""Charts on a narrow page, and in either theme."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mea.operations.answering import charts
from mea.rendering.charts import label
from mea.rendering.drawing import drawing
from mea.rendering.layout import unwrapped, wrapped
from tests import known
from tests.operations.bank import ask
from tests.operations.test_display import DRAWN

STATUS = "personal status and sex: divorced, separated or married, and "


@pytest.fixture(scope="module")
def agent():
    data = known.loans().assign(outcome=known.declined)
    data["status"] = np.where(data["n1"] > 0, f"{STATUS}female", f"{STATUS}male")
    data.loc[::10, "outcome"] ^= 1  # mistakes that follow no pattern
    return known.agent(data=data, target="outcome")


def texts(figure):
    layout = figure.layout
    yield from (each.title.text for each in (layout, layout.xaxis, layout.yaxis))
    yield from (note.text for note in layout.annotations)
    yield from (trace.name for trace in figure.data if layout.showlegend)
    yield from (layout.yaxis.ticktext or ()) if layout.yaxis.showticklabels is not False else ()


@pytest.mark.parametrize(("kind", "fields"), DRAWN)
def test_a_chart_has_short_lines_and_no_ground_and_can_be_drawn_without_plotly(kind, fields):
    (figure,) = charts(ask(kind, **fields))
    lines = [line for text in texts(figure) if text for line in text.split("<br>")]
    assert max(len(unwrapped(line)) for line in lines) <= 38
    assert figure.layout.paper_bgcolor == figure.layout.plot_bgcolor == "rgba(0,0,0,0)"
    drawn = drawing(figure)
    assert (drawn.bars or drawn.curves) and "<br>" not in repr(drawn)


def test_groups_with_long_names_and_their_classes_can_be_told_apart(agent):
    answer = agent.explain("predict", by="status")
    (figure,), table = charts(answer), answer.findings[0].table
    names = [unwrapped(note.text) for note in figure.layout.annotations if note.x == 0]
    assert names == [f"{line['group']}, {line['class']}" for line in table]
    colours = set(zip([line["class"] for line in table], figure.data[0].marker.color, strict=True))
    assert len(colours) == len({colour for _, colour in colours}) == 2


def test_mistakes_with_no_pattern_are_drawn_by_their_true_outcome(agent):
    answer, data = agent.explain("mistake_patterns"), agent.dataset.frame
    assert not answer.findings[0].table
    wrong = (data["outcome"] != known.declined(data)).groupby(data["outcome"]).mean()
    assert list(charts(answer)[0].data[0].x) == pytest.approx(sorted(100 * wrong, reverse=True))


@given(st.text("ab <>&;/难r", max_size=80))
def test_wrapping_loses_no_character_and_adds_no_markup(text):
    lines = wrapped(label(text), 12)
    assert "<" not in lines.replace("<br>", "")
    assert "".join(unwrapped(lines).split()) == "".join(text.split())
