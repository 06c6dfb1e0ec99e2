import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

import pytest

from mea.backbones.scripted import Scripted
from mea.request import Request
from tests.chat.held import Held
from tests.known import agent, asking, loans, risk


def test_steps_are_streamed_before_the_answer():
    async def collect():
        asked = agent(llm=Scripted({"plan": ["shap", "lime"]}, {"parts": ["income"]}))
        return [event async for event in asked.conversation().stream(asking(12))]

    *steps, answer = asyncio.run(collect())
    done = {step.name: step.output for step in steps if step.done}
    assert list(done) == ["Proposer", "shap", "lime", "Actor", "Check", "Search"]
    assert f"{answer.findings[0].check.score:.3f}" in done["Search"]
    assert "| Actor | income |" in done["Search"]


def test_cancelling_stops_the_work():
    calls, armed, entered, released = [], *(threading.Event() for _ in range(3))

    def model(rows):
        if armed.is_set():
            calls.append(len(rows))
            entered.set()
            released.wait(30)
        return risk(rows)

    async def cancel(chat):
        task = asyncio.create_task(chat.ask_async(asking(12)))
        await asyncio.to_thread(entered.wait, 30)
        task.cancel()
        await asyncio.wait([task])

    chat = agent(model).conversation()
    armed.set()
    asyncio.run(cancel(chat))
    released.set()
    assert chat.ask(asking(4000)).error  # waits for the first question to end
    assert len(calls) == 1


@pytest.mark.slow
def test_a_question_that_was_cancelled_is_not_followed_up():
    async def leave_after_a_step(chat):
        async with aclosing(chat.stream(asking(13))) as events:
            await anext(events)

    model = Held()
    chat = agent(model).conversation()
    chat.ask(asking(12, "predict"))
    model.hold()
    threading.Timer(0.2, model.release).start()
    asyncio.run(leave_after_a_step(chat))
    assert chat.ask("Why?").request.row_ids == [12]


def test_every_form_works_inside_a_running_loop_as_in_a_notebook():
    async def cell(chat):
        return chat.ask(asking(12, "predict")), await chat.ask_async(asking(12, "predict"))

    plain, awaited = asyncio.run(cell(agent().conversation()))
    assert plain == awaited and plain.findings


@pytest.mark.slow
def test_threads_share_an_agent_and_get_the_answers_of_one_thread():
    asked, questions = agent(), [f"Why row {row}?" for row in range(6)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(asked.conversation().ask, questions))
    assert together == list(map(agent().ask, questions))


@pytest.mark.slow
def test_a_row_can_be_named_by_its_place_in_the_last_list():
    chat = agent().conversation()
    listed = [each["row"] for each in chat.ask("Who has the highest debt?").findings[0].table]
    assert listed == loans()["debt"].nlargest(5).index.tolist()
    assert chat.ask("Why the second one?").request.row_ids == [listed[1]]
    assert chat.ask("And the last one?").request.row_ids == [listed[-1]]


@pytest.mark.slow
def test_a_refused_question_is_not_followed_up():
    chat = agent().conversation()
    first = chat.ask("Why row 12?")
    assert "no row 4000" in chat.ask("Predict row 4000").error
    assert [each.request for each in chat.ask("Why?").choices] == [first.request]
    assert chat.ask("yes").findings == first.findings
    assert chat.ask("Predict row 4000").error
    assert chat.ask("Sorry, row 40").request == Request(operations=["predict"], row_ids=[40])
