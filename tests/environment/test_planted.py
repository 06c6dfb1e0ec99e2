from mea import Request
from mea.environment.items import Item
from mea.environment.planted import driven_case, is_named
from mea.results import Part
from tests import known


def about(row):
    return Item(Request(operations=["most_responsible"], row_ids=[row]))


def test_a_shortcut_counts_only_where_it_is_the_top_driver(loans):
    debt, age = Request(features=["debt"]), Request(features=["age"])
    case = driven_case(loans, debt, about(12))
    assert case and not driven_case(loans, age, about(12))
    assert is_named(case, debt, case.parts[:2]) and not is_named(case, debt, case.parts[1:])
    texts, awful = known.reviewer().dataset, Request(words=["awful"])
    assert driven_case(texts, awful, about(0)) and not driven_case(texts, awful, about(1))


def test_a_box_names_a_watermark_by_covering_half_of_it(tmp_path):
    agent = known.agent(known.redness, known.photo_folder(tmp_path), class_names=None)
    case, mark = known.case_of(agent, 4), Request(box=(0.75, 0, 1, 0.25))
    boxes = [(56, 0, 64, 12), (57, 0, 64, 12), (0, 20, 10, 40)]
    assert [is_named(case, mark, [Part(label="", box=box)]) for box in boxes] == [
        True,
        False,
        False,
    ]
