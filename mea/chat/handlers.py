"""What the page does. Import only after `make_home`."""

import asyncio
import logging
from contextlib import aclosing

import chainlit as cl
from chainlit.utils import utc_now

from mea.agents.agent import Agent
from mea.agents.conversation import Conversation
from mea.agents.starters import starters
from mea.chat.charts import chart
from mea.errors import cause
from mea.progress import Step
from mea.results import Answer
from mea.words import escape

_log = logging.getLogger("mea")


def register(agent: Agent) -> None:
    conversations: dict[str, Conversation] = {}
    questions = starters(agent.dataset)

    # Without one of ours, a DATABASE_URL or LITERAL_API_KEY lying about would receive the chats.
    cl.data_layer(lambda: None)  # type: ignore[arg-type,return-value]

    @cl.set_starters
    async def offer(user: cl.User | None = None) -> list[cl.Starter]:
        return [cl.Starter(label=question, message=question) for question in questions]

    @cl.on_message
    async def reply(message: cl.Message) -> None:
        conversation = conversations.setdefault(cl.context.session.id, agent.conversation())
        try:
            await _show(conversation, message.content)
        except Exception as error:  # Chainlit would show the person nothing
            _log.exception("A question failed")
            await cl.Message(escape(f"MEA failed on this question ({cause(error)}).")).send()

    @cl.on_chat_end
    async def forget() -> None:
        conversations.pop(cl.context.session.id, None)


async def _show(conversation: Conversation, question: str) -> None:
    """Stop cancels this task, and closing the stream then stops the work."""
    running: dict[str, cl.Step] = {}
    try:
        async with aclosing(conversation.stream(question)) as events:
            async for event in events:
                if isinstance(event, Answer):
                    await _send(event)
                elif event.done:
                    await _finish(running.pop(event.id), event.output)
                else:
                    running[event.id] = await _start(event)
    finally:
        for step in running.values():
            await _finish(step, "Stopped.")


async def _start(event: Step) -> cl.Step:
    parent = cl.context.current_step
    step = cl.Step(event.name, "tool", parent_id=parent.id if parent else None, show_input=False)
    step.start = utc_now()
    return await step.send()


async def _finish(step: cl.Step, output: str) -> None:
    step.output, step.end = output, utc_now()
    await step.update()


async def _send(answer: Answer) -> None:
    def draw() -> list[cl.Plotly]:
        figures = filter(None, map(chart, answer.findings))
        return [cl.Plotly(name="chart", figure=f, display="inline", size="large") for f in figures]

    await cl.Message(answer.text, elements=await asyncio.to_thread(draw)).send()
