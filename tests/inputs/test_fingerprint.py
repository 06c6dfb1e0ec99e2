import json
import shutil
import subprocess
import sys

import pytest
import torch
from sklearn.tree import DecisionTreeClassifier

import mea
from mea.inputs.fingerprint import fingerprints
from tests.conftest import ROOT
from tests.known import agent, declined, loans, photo, photo_folder, redness, risk


def of(asked):
    return fingerprints(asked.dataset)


@pytest.mark.slow
def test_they_are_the_same_in_another_process():
    script = (
        "import json; from tests.known import agent; from mea.inputs.fingerprint import *;"
        "print(json.dumps(fingerprints(agent().dataset)))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)
    assert json.loads(printed) == of(agent())


def test_a_cell_changes_the_data_and_a_threshold_or_a_function_the_model():
    (edited := loans()).loc[399, "city"] = "Bath"
    assert of(agent(data=edited))["data"] != of(agent())["data"]
    for other in (agent(threshold=0.3), agent(lambda rows: 0.999 * risk(rows))):
        assert of(other)["model"] != of(agent())["model"]
        assert of(other)["data"] == of(agent())["data"]


def test_trees_that_agree_on_all_the_data_differ():
    rows = loans().drop(columns="city")
    trees = [DecisionTreeClassifier(splitter="random", random_state=seed) for seed in (0, 0, 1)]
    one, same, other = (of(agent(tree.fit(rows, declined(rows)), rows)) for tree in trees)
    assert one == same != other


def test_a_network_is_known_by_its_weights():
    rows, network = loans().drop(columns="city"), torch.nn.Linear(7, 2)
    before = of(agent(network, rows))
    assert of(agent(network, rows)) == before
    network.bias.data[0] += 1e-6
    assert of(agent(network, rows))["model"] != before["model"]


def test_pictures_are_known_by_their_content_wherever_they_lie(tmp_path):
    (here := tmp_path / "here").mkdir()
    there = shutil.copytree(photo_folder(here), tmp_path / "there")
    before = of(mea.Agent(redness, here, llm="none"))
    assert of(mea.Agent(redness, there, llm="none")) == before
    photo(5).save(there / "plain" / "0.png")
    assert of(mea.Agent(redness, there, llm="none"))["data"] != before["data"]
