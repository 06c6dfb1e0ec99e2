"""From a question in the page to the message that answers it. Import only after `make_home`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import chainlit as cl
from fastapi import HTTPException

from mea.chat import focus, rows, steps
from mea.chat.layer import Layer
from mea.conversation import Conversation
from mea.operations.answering import illustrations
from mea.operations.examples import starters
from mea.rendering.folding import arranged
from mea.request import Choice, Request
from mea.results import Answer
from mea.serving.service import Service, refusal_for
from mea.words import paragraph

MOST_PICTURES = 5


class Replier:
    """Each method acts on the session in whose context it is called.

    The context comes from the history each time, so a resumed chat is no special case.
    """

    def __init__(self, service: Service, layer: Layer) -> None:
        self._service, self._layer, self._archive = service, layer, layer.archive
        self._dataset = service.agent.dataset
        self.starters = starters(self._dataset)

    async def reply(self, label: str, asked: str | Request, files: Sequence[str] = ()) -> None:
        """With several pictures, the question is answered for each."""
        task, chat = asyncio.current_task(), cl.context.session.thread_id
        assert task is not None
        self._layer.answering[chat] = task
        try:
            await self._withdraw()
            if len(files) > MOST_PICTURES:
                told = f"That is {len(files)} pictures. Here are the first {MOST_PICTURES}."
                await cl.Message(told).send()
            for file in files[:MOST_PICTURES] or [""]:
                try:
                    message, offered = await self._answer(label, asked, file)
                except Exception as error:  # Chainlit would show the person nothing
                    message, offered = cl.Message(paragraph(refusal_for(error).detail)), []
                await message.send()
            await self.offer(message.id, offered)
        finally:
            if self._layer.answering.get(chat) is task:
                del self._layer.answering[chat]
            cl.chat_context.clear()  # Chainlit's own transcript would hold each chart for an hour.

    async def offer(self, message: str, choices: Sequence[Choice] = ()) -> None:
        """Put buttons under a message. With none, as after an error, the last ones come back."""
        await self._withdraw()
        choices = choices or cl.user_session.get("choices") or self.starters
        buttons = [cl.Action("ask", each.model_dump(mode="json"), each.label) for each in choices]
        cl.user_session.set("choices", choices)
        cl.user_session.set("buttons", buttons)
        for button in buttons:
            await button.send(message)

    async def clear_focus(self) -> None:
        self._archive.forget(self._layer.own_chat())
        await self.show_focus(Request())
        message = await cl.Message("*The focus was cleared. Nothing is supposed now.*").send()
        await self.offer(message.id, self.starters)

    async def show_focus(self, subject: Request | None = None) -> None:
        """Tell the page's own script what is in focus, and which session and chat it is in."""
        session = cl.context.session
        is_started = self._archive.history.chat(session.thread_id) is not None
        if subject is None:
            subject = await asyncio.to_thread(lambda: self._resumed(session.thread_id).subject)
        state = {
            "session": session.id,
            "chat": session.thread_id if is_started else None,
            "focus": focus.shown(subject, self._dataset),
        }
        await cl.context.emitter.emit("call_fn", {"name": "mea", "args": state})

    async def _withdraw(self) -> None:
        for button in cl.user_session.get("buttons") or []:
            await button.remove()
        cl.user_session.set("buttons", [])

    def _resumed(self, chat: str) -> Conversation:
        return self._service.conversation(self._archive.past(chat))

    async def _answer(
        self, label: str, asked: str | Request, file: str
    ) -> tuple[cl.Message, list[Choice]]:
        """The message that answers, not yet sent, and what it offers to ask next."""
        chat = self._layer.own_chat()
        if not self._archive.history.chat(chat):
            raise HTTPException(404, "This chat has been deleted. Start a new one.")
        conversation = await asyncio.to_thread(self._resumed, chat)
        # With this the address of a new chat names it, and a reload comes back to the answer.
        await self.show_focus(await asyncio.to_thread(lambda: conversation.subject))
        upload = await asyncio.to_thread(Path(file).read_bytes) if file else None
        answer = await steps.watch(conversation, asked, upload)
        message = cl.Message("")

        def finish() -> list[Any]:
            drawn = [*map(_element, illustrations(answer, self._dataset, conversation.upload))]
            message.content = arranged(answer, any(isinstance(each, cl.Plotly) for each in drawn))
            self._archive.keep(chat, message.id, label, answer, upload)
            return drawn

        message.elements = elements = await asyncio.to_thread(finish)
        for name, title in _downloads(answer).items():
            url = server() + self._layer.address(chat, message.id, name)
            elements.append(cl.File(name=title, url=url))
        await self.show_focus(conversation.subject)
        return message, offered_by(answer)


def offered_by(answer: Answer) -> list[Choice]:
    return [*answer.choices, *answer.follow_ups]


def server() -> str:
    """What goes before a path, since the Copilot widget sits in a page of another origin."""
    session = cl.context.session
    return f"//{session.environ['HTTP_HOST']}" if session.client_type == "copilot" else ""


def _downloads(answer: Answer) -> dict[str, str]:
    if answer.error or answer.request.operations == ["help"]:
        return {}
    files = {"rows.csv": "Download the whole list"} if rows.has_more(answer) else {}
    return files | {"answer.html": "Save as a report", "answer.json": "Save as JSON"}


def _element(drawn: Any) -> Any:
    if isinstance(drawn, bytes):
        return cl.Image(name="picture", content=drawn, size="large")
    return cl.Plotly(name="chart", figure=drawn, size="large")
