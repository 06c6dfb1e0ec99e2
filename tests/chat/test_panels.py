"""What the page's lists and forms are made from, for tables that are less tidy."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

import mea
from mea.chat import panels
from mea.chat.archive import Archive
from mea.chat.history import History
from mea.serving.service import Service
from tests import known


def client_for(agent):
    archive = Archive(agent, History(":memory:", agent.dataset))
    (app := FastAPI()).include_router(panels.routes(Service(agent), archive))
    return TestClient(app)


def rows(client, path="/page/rows", search="", **request):
    request = mea.Request(**{"operations": ["show"]} | request).model_dump_json()
    return client.get(path, params={"request": request, "search": search})


@pytest.fixture(scope="module")
def client():
    data = pd.get_dummies(known.loans(), columns=["city"]).assign(
        n1=lambda rows: rows["n1"].where(rows.index != 12),
        n2=lambda rows: rows["n2"].astype("float32"),
        n3=np.inf,
        since=pd.date_range("2024-01-01", periods=400),
        sex=["female", "male", None, "=1+1"] * 100,
    )
    return client_for(known.agent(data=data.set_axis([f"A-{at}" for at in range(400)])))


def test_every_value_that_the_form_offers_is_one_that_the_model_takes(client):
    subject = {"row_ids": ["A-12"]}
    fields = {each["name"]: each for each in client.post("/page/form", json=subject).json()}
    assert [fields[name]["value"] for name in ("debt", "n1", "since")] == [27, None, "2024-01-13"]
    assert fields["n2"]["value"] == known.loans().at[12, "n2"]
    assert fields["city"]["options"][fields["city"]["value"]]["label"] == known.loans().city[12]
    for name in ("city", "sex"):
        for at, option in enumerate(fields[name]["options"]):
            supposed = subject | {"changes": option["changes"]}
            assert "97.3%" in client.post("/page/preview", json=supposed).json()["text"]
            again = {each["name"]: each for each in client.post("/page/form", json=supposed).json()}
            assert again[name]["value"] == at and again[name]["given"]


@pytest.mark.parametrize(("search", "total"), [("MALE", 100), ("row a-399", 1), ("(", 0)])
def test_a_search_goes_by_the_starts_of_words(client, search, total):
    assert rows(client, search=search).json()["total"] == total


def test_a_download_is_whole_and_holds_no_formula(client):
    lines = [
        *csv.DictReader(io.StringIO(rows(client, "/page/rows.csv").content.decode("utf-8-sig")))
    ]
    scores = [float(line["Probability of declined"]) for line in lines]
    assert scores == pytest.approx(known.risk(known.loans())) and lines[3]["sex"] == "'=1+1"


def test_a_list_keeps_its_order_and_its_what_if(client):
    change = {"feature": "debt", "action": "set", "value": 0}
    page = rows(client, operations=["ranking"], features=["income"], changes=[change]).json()
    assert page["total"] == 400 and "if debt is 0" in " ".join(page["notes"])
    assert page["rows"][0]["id"] == f"A-{known.loans().income.idxmax()}"
    assert {row["said"][0] for row in page["rows"]} == {"approved"}


def test_a_damaged_picture_does_not_hide_the_others(tmp_path):
    (known.photo_folder(tmp_path) / "plain" / "1.png").write_text("damaged")
    client = client_for(mea.Agent(known.redness, tmp_path, llm="none"))
    decisions = [row["said"][0] for row in rows(client).json()["rows"]]
    assert decisions == ["plain", "–", "square", "square", "square", "square"]
    assert [client.get(f"/page/pictures/{at}").status_code for at in (0, 1, 6)] == [200, 404, 404]


def test_a_regressors_largest_errors_are_listed():
    client = client_for(known.valuer())
    (view,) = (v for v in client.get("/page/overview").json()["views"] if "errors" in v["label"])
    first = rows(client, **view["request"]).json()["rows"][0]
    assert first["id"] == (known.flats()["rent"] - known.rent(known.flats())).abs().idxmax()
