import numpy as np
import pandas as pd
import pytest
from PIL import Image

import mea
from mea.operations.answering import illustrations
from mea.operations.reading import read_out
from tests import known
from tests.operations.bank import column, open_bank, rows, where


@pytest.fixture(scope="module")
def twins():
    data = rows().head(200)
    data.loc[150] = data.loc[12]
    return open_bank(data=data), data


def test_a_twin_comes_first_and_the_row_itself_never(twins):
    agent, data = twins
    answer = agent.explain("similar", [12], top=4)
    (finding,) = answer.findings
    found = column(finding, "row")
    assert (found[0], len(found), finding.table[0]["distance"]) == (150, 4, 0)
    assert 12 not in found
    names = np.array(["approved", "declined"])
    assert column(finding, "predicted") == [*names[known.declined(data.loc[found]).astype(int)]]
    assert column(finding, "truth") == [*names[data.loc[found, "outcome"].astype(int)]]
    assert answer.text.startswith("Of the cases in the data, the 4 most like row 12 are rows **150")


def test_filters_choose_the_candidates_and_not_the_subject(twins):
    agent, data = twins
    other = "approved" if known.declined(data)[12] else "declined"
    answer = agent.explain(
        "similar", [12], filters=[{"on": "prediction", "op": "==", "value": other}]
    )
    assert column(answer.findings[0], "predicted") == [other] * 5
    assert "for row 12, among rows where" in read_out(answer.request, agent.dataset)
    assert agent.explain("similar", [12], against=other).findings == answer.findings


def test_a_typed_case_is_compared_only_on_what_was_given(twins):
    agent, data = twins
    typed = [{"feature": "debt", "action": "set", "value": float(data["debt"][77])}]
    city = where("city", "==", data["city"][77])
    (finding,) = agent.explain("similar", new_case=True, changes=typed, filters=[city]).findings
    found = data.loc[column(finding, "row")]
    assert found["debt"].iloc[0] == data["debt"][77]
    assert finding.table[0]["distance"] == 0
    assert set(found["city"]) == {data["city"][77]}


def test_a_pick_among_equals_says_so(twins):
    agent, data = twins
    same = (data["city"] == data["city"][12]).sum() - 1
    assert (
        f"leaves out {same - 5} more rows" in agent.explain("similar", [12], features=["city"]).text
    )


def test_texts_are_alike_by_their_words():
    texts = ["the soup was awful", "the bed was great", "a great view", "the staff", ""]
    agent = mea.Agent(
        lambda batch: [[0.2, 0.8] if "great" in text else [0.9, 0.1] for text in batch],
        pd.DataFrame({"text": texts}),
        text_columns="text",
        llm="none",
    )
    assert column(agent.explain("similar", texts=["cold soup"]).findings[0], "row") == [0]
    assert "has a word in common" in agent.explain("similar", texts=["zebra"]).text


def pictures(folder):
    """Picture 1 is nearest to 0 in its pixels, and 2 in its red and green."""
    for name, colour in enumerate([(200, 20, 0), (150, 90, 0), (200, 20, 255), (0, 200, 90)]):
        Image.new("RGB", (16, 16), colour).save(folder / f"{name}.png")
    return folder


def test_pictures_go_by_their_pixels_where_the_model_is_closed(tmp_path):
    agent = mea.Agent(known.redness, pictures(tmp_path), llm="none")
    answer = agent.explain("similar", [0], top=1)
    assert column(answer.findings[0], "row") == [1]
    assert len(list(illustrations(answer, agent.dataset, None))) == 2


@pytest.mark.slow
def test_pictures_go_by_the_networks_own_features(tmp_path):
    import torch
    from torch import nn

    torch.manual_seed(0)
    blind_to_blue = nn.Conv2d(3, 2, 1, bias=False)
    blind_to_blue.weight.data = torch.eye(2, 3).reshape(2, 3, 1, 1)
    network = nn.Sequential(blind_to_blue, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(2, 2))
    agent = mea.Agent(network, pictures(tmp_path), llm="none")
    assert column(agent.explain("similar", [0]).findings[0], "row") == [2, 1, 3]
    assert "convolutional network (Sequential)" in agent.explain("model_info").text
    assert str(tmp_path) not in agent.explain("model_info").model_dump_json()
