"""Bringing a page up to date with its chat, whenever it connects. Import only after `make_home`."""

import asyncio
import re
from typing import Any
from uuid import UUID, uuid5
from weakref import WeakKeyDictionary

import chainlit as cl
import chainlit.socket
from chainlit.auth import decode_jwt
from chainlit.server import sio
from chainlit.session import WebsocketSession
from starlette.requests import cookie_parser

from mea.chat.home import LOGIN_COOKIE
from mea.chat.layer import Layer
from mea.chat.replying import Replier, offered_by, server

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_asked_for: WeakKeyDictionary[object, str] = WeakKeyDictionary()  # the chat, by session
_OUTDATED = "The model or its data has changed since the answers above. Ask again for today's."
_UNANSWERED = "This answer did not finish. Ask again."


def register(layer: Layer, replier: Replier) -> None:
    @sio.on("connect")
    async def connect(sid: str, environ: dict[str, Any], auth: Any) -> Any:
        # The browser chooses its session's id, which Chainlit uses as the name of a folder.
        if not (isinstance(auth, dict) and _UUID.fullmatch(str(auth.get("sessionId")))):
            return False
        if chat := auth.get("threadId"):
            user = decode_jwt(cookie_parser(environ["HTTP_COOKIE"])[LOGIN_COOKIE]).identifier
            auth["threadId"] = _own(str(chat), user, layer)
        is_accepted = await chainlit.socket.connect(sid, environ, auth)
        _asked_for.setdefault(WebsocketSession.require(sid), chat or "")
        return is_accepted

    @cl.on_chat_resume
    async def resume(thread: Any) -> None:
        await _dress(thread, layer)

    @sio.on("connection_successful")
    async def connected(sid: str) -> None:
        await chainlit.socket.connection_successful(sid)
        session = cl.context.session
        chat, emitter = session.thread_id, cl.context.emitter
        await replier.show_focus()
        if not session.has_first_interaction:
            return
        # What was sent while the connection was down, or to the page before a reload, is lost.
        while True:
            answering = layer.answering.get(chat)
            if not (thread := await layer.get_thread(chat)):
                return
            await emitter.resume_thread(await _dress(thread, layer))
            if not answering:
                break
            session.current_task = answering  # for Stop
            await emitter.task_start()
            await asyncio.wait([answering])
            await emitter.task_end()
            await replier.show_focus()
        if said := [step["id"] for step in thread["steps"] if step["type"] == "assistant_message"]:
            past = await asyncio.to_thread(layer.archive.past, chat)
            offers = (offered_by(turn.answer) for turn in reversed(past) if turn.answer)
            await replier.offer(said[-1], next(filter(None, offers), replier.starters))


def _own(chat: str, user: str, layer: Layer) -> str:
    """The widget remembers one chat for a browser, whoever uses it and whichever model is served.

    One that this user cannot carry on stands for another, and for the same one each time.
    """
    while not layer.history.is_open_to(chat, user):
        chat = str(uuid5(UUID(int=0), f"{chat} {user} {layer.history.subject}"))
    return chat


async def _dress(thread: Any, layer: Layer) -> Any:
    """A stored chat as this page is to show it, with notices that are worked out anew each time."""
    chat, steps = thread["id"], []
    outdated = await asyncio.to_thread(layer.archive.outdated, chat)

    def notice(text: str, after: dict[str, Any]) -> None:
        message = cl.Message(f"*{text}*", id=f"{after['id']}-notice", created_at=after["createdAt"])
        steps.append(message.to_dict() | {"parentId": None})

    question = None  # that has had no reply so far
    for step in thread["steps"]:
        if question and step["type"] == "user_message":
            notice(_UNANSWERED, question)
        if step["type"].endswith("message"):
            question = step if step["type"] == "user_message" else None
        steps.append(step)
        if step["id"] in outdated:
            notice(_OUTDATED, step)
    if question and chat not in layer.answering:
        notice(_UNANSWERED, question)
    for element in thread["elements"]:
        element["url"] = server() + element["url"]
    # The widget would leave its host's page if it were sent another chat than it asked for.
    thread["id"], thread["steps"] = _asked_for.get(cl.context.session) or chat, steps
    return thread
