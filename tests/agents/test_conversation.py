import asyncio
import threading

from mea.backbones.scripted import Scripted
from tests.known import agent, risk


def test_steps_are_streamed_before_the_answer():
    async def collect():
        asked = agent(llm=Scripted({"plan": ["shap", "lime"]}, {"parts": ["income"]}))
        return [event async for event in asked.conversation().stream("Why row 12?")]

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
        task = asyncio.create_task(chat.ask_async("Why row 12?"))
        await asyncio.to_thread(entered.wait, 30)
        task.cancel()
        await asyncio.wait([task])

    chat = agent(model).conversation()
    armed.set()
    asyncio.run(cancel(chat))
    released.set()
    assert chat.ask("Why row 4000?").error  # waits for the first question to end
    assert len(calls) == 1
