"""`mea mcp`, driven by the SDK's own client."""

import asyncio
import base64
import io
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.shared.memory import create_connected_server_and_client_session as connected
from PIL import Image

import mea
from mea.operations import OPERATIONS
from mea.serving.mcp.server import create_server
from tests import known
from tests.conftest import ROOT
from tests.operations.bank import bank, change

NOISY = """
import os
from tests.known import risk
print("loading")

def model(rows):
    print("predicting", flush=True)
    os.write(1, b"as a C library would\\n")
    return risk(rows)
"""


def run(coroutine):
    with ThreadPoolExecutor() as pool:  # Playwright may be running a loop in this thread.
        return pool.submit(asyncio.run, coroutine).result()


def session(agent, *calls, only=()):
    """The tools by name, and then the result of each call."""

    async def talk():
        async with connected(create_server(agent, only)) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            return tools, *[await client.call_tool(*call) for call in calls]

    return run(talk())


def pictures(result):
    images = (each for each in result.content if each.type == "image")
    return [Image.open(io.BytesIO(base64.b64decode(each.data))) for each in images]


def test_each_operation_that_suits_is_a_tool_with_its_own_fields():
    (tools,) = session(bank())
    suited = {name: each for name, each in OPERATIONS.items() if each.suits(bank().dataset)}
    assert [*tools] == ["ask", *suited] and "compare_models" not in tools
    for name, operation in suited.items():
        taken = operation.fields_for("table") - {"goal"}
        assert tools[name].inputSchema["properties"].keys() == taken
    arguments = {name for tool in tools.values() for name in tool.inputSchema["properties"]}
    assert not [a for a in arguments for word in ("file", "path", "model", "url") if word in a]


def test_a_regressors_tools_take_its_own_fields():
    data = known.loans().assign(cost=lambda rows: 100 * rows["debt"] + rows["n1"])
    agent = mea.Agent(
        lambda rows: 100 * rows["debt"].to_numpy(), data, target="cost", output="value", llm="none"
    )
    tools, result = session(agent, ("labels", {"significance": True}))
    assert "threshold" not in tools
    assert result.structuredContent["findings"][0]["table"][0]["mean"] == pytest.approx(
        data["cost"].mean()
    )


def test_the_examples_in_a_description_can_be_called():
    (tools,) = session(bank(), only=["flip", "sweep", "statistic"])
    calls = [
        (name, json.loads(line.partition("” is ")[2]))
        for name, tool in tools.items()
        for line in tool.description.splitlines()[1:]
    ]
    _, *results = session(bank(), *calls, only=tools)
    assert len(results) == 6 and not any(result.isError for result in results)


def test_a_result_has_the_models_figures_the_text_and_a_chart():
    asked = {"row_ids": [12], "changes": [change("debt", "set", 5)]}
    _, result = session(known.agent(), ("predict", asked))
    answer = mea.Answer.model_validate(result.structuredContent)
    risk = known.risk(known.loans().loc[[12]].assign(debt=5))
    assert answer.findings[0].outputs["declined"] == pytest.approx(risk[0])
    assert result.content[0].text == answer.text
    assert [picture.format for picture in pictures(result)] == ["PNG"]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (("predict", {"rows": [12]}), "rows: Extra inputs"),
        (("predict", {"changes": [change("debt", "set", 5) | {"pct": True}]}), "changes.0.pct"),
        (("predict", {"row_ids": [9999]}), "9999"),
        (("predikt", {}), "Did you mean 'predict'"),
        (("ask", {}), "question: Field required"),
        (("ask", {"question": "Why?", "conversation": "old"}), "no such conversation"),
    ],
)
def test_a_bad_call_is_an_error_that_says_what_is_wrong(call, said):
    _, result = session(known.agent(), call, only=["ask", "predict"])
    assert result.isError and said in result.content[0].text


def test_what_a_failing_model_says_stays_in_the_log(caplog):
    def model(rows):
        if (rows["debt"] == 1234).any():
            raise OSError("/srv/secret.db is locked")
        return known.risk(rows)

    asked = {"row_ids": [12], "changes": [change("debt", "set", 1234)]}
    _, result = session(known.agent(model), ("predict", asked), only=["predict"])
    assert result.isError and "secret" not in result.model_dump_json() and "secret" in caplog.text


def test_a_picture_is_sent_as_its_bytes_and_never_by_its_name(tmp_path):
    agent = mea.Agent(known.redness, known.photo_folder(tmp_path), llm="none")
    file = tmp_path / "square" / "4.png"
    sent = base64.b64encode(file.read_bytes()).decode()
    calls = ("predict", {"image": sent}), ("predict", {"image": str(file)})
    _, result, named = session(agent, *calls, only=["predict"])
    assert result.structuredContent["findings"][0]["predicted"] == "square"
    assert len(pictures(result)) == 2 and named.isError


@pytest.mark.slow
def test_over_stdio_with_a_model_that_prints(tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    known.loans().to_csv(tmp_path / "loans.csv", index=False)
    command = ["-m", "mea", "mcp", "--model", "noisy:model", "--data", "loans.csv", "--llm", "none"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    server = StdioServerParameters(
        command=sys.executable, args=command, cwd=tmp_path, env=environment
    )
    garbled, steps = [], []

    async def note(message):
        if isinstance(message, Exception):  # a line of stdout that was not the protocol's
            garbled.append(message)

    async def step(done, total, name):
        steps.append(name)

    async def talk(log):
        async with (
            stdio_client(server, log) as streams,
            ClientSession(*streams, message_handler=note) as client,
        ):
            await client.initialize()
            why = await client.call_tool("ask", {"question": "Why row 12?"}, None, step)
            again = {"conversation": why.structuredContent["conversation"]}
            then = await client.call_tool("ask", {"question": "What if debt were 5?", **again})
            return why, then, await client.call_tool("flip", {"row_ids": [12]})

    with (tmp_path / "log").open("w") as log:
        why, then, flip = run(talk(log))
    assert why.structuredContent["findings"][0]["parts"][0]["feature"] == "debt" and pictures(why)
    assert then.structuredContent["request"]["row_ids"] == [12]
    assert flip.structuredContent["findings"][0]["options"]
    assert "Check" in steps and not garbled
    printed = (tmp_path / "log").read_text()
    assert all(each in printed for each in ("loading", "predicting", "as a C library would"))
