"""The history, in the form that Chainlit asks for. Import only after `make_home`.

Chainlit's own SQL layer swallows errors, and needs a storage service for charts. Chainlit checks
who owns a chat before it asks for one.
"""

import asyncio
import sqlite3
from pathlib import Path
from typing import Any
from urllib.parse import quote

import chainlit as cl
from chainlit.data.base import BaseDataLayer
from chainlit.element import Element
from chainlit.types import PageInfo, PaginatedResponse, Pagination, ThreadFilter

from mea.chat.archive import Archive
from mea.chat.steps import folded, given_up
from mea.words import shorten

PICTURE_ALONE = "A picture"
_MOST_FOUND = 1000  # by a search, for which the page asks for 20 and has no way to the rest


class Layer(BaseDataLayer):
    def __init__(self, archive: Archive) -> None:
        self.archive, self.history = archive, archive.history
        self.answering: dict[str, asyncio.Task[Any]] = {}
        """By chat. Such a task outlives the page that asked."""

    def address(self, chat: str, id: str, name: str) -> str:
        return f"{self.archive.root}/chats/{quote(chat, safe='')}/{id}/{name}"

    async def get_user(self, identifier: str) -> cl.PersistedUser:
        return cl.PersistedUser(id=identifier, identifier=identifier, createdAt="")

    async def create_user(self, user: cl.User) -> cl.PersistedUser:
        return await self.get_user(user.identifier)

    async def create_step(self, step_dict: Any) -> None:
        self.history.put(chat := self.own_chat(), "step", step_dict["id"], step_dict)
        if step_dict["type"] == "user_message" and (own := self.history.chat(chat)):
            self._name(chat, own["name"] or step_dict["output"])

    async def update_step(self, step_dict: Any) -> None:
        await self.create_step(step_dict)

    async def create_element(self, element: Element) -> None:
        if element.type == "custom":  # None is ours, and a browser can ask for any.
            return
        content = Path(element.path).read_bytes() if element.path else element.content
        content = content.encode() if isinstance(content, str) else content
        self.history.put(self.own_chat(), "element", element.id, element.to_dict(), content)

    def own_chat(self) -> str:
        """The session's, which is started if this is its first item."""
        session = cl.context.session
        assert session.user is not None
        self.history.touch(session.thread_id, session.user.identifier)
        return session.thread_id

    async def update_thread(
        self,
        thread_id: str,
        name: str | None = None,
        user_id: str | None = None,
        metadata: Any = None,
        tags: Any = None,
    ) -> None:
        if user_id:  # It has just begun. Chainlit would name it after a button's callback.
            self.history.touch(thread_id, user_id)
        elif name is not None:
            self._name(thread_id, name)

    def _name(self, chat: str, name: str) -> None:
        self.history.rename(chat, shorten(name.strip() or PICTURE_ALONE, 120))

    async def delete_thread(self, thread_id: str) -> None:
        self.history.delete(thread_id)
        if task := self.answering.get(thread_id):
            task.cancel()

    async def get_thread_author(self, thread_id: str) -> str:
        chat = self.history.chat(thread_id)
        return chat["user"] if chat else ""

    async def get_thread(self, thread_id: str) -> Any:
        if not (chat := self.history.chat(thread_id)):
            return None
        steps = [*self.history.items(thread_id, "step").values()]
        elements = [*self.history.items(thread_id, "element").values()]
        for element in elements:  # The port or the path may have changed since.
            is_answer = element["type"] == "file" and element["url"]
            place = element["url"].split("/")[-2:] if is_answer else (element["id"], "element")
            element |= {"url": self.address(thread_id, *place), "chainlitKey": None}
        if thread_id not in self.answering:
            steps = [*map(given_up, steps)]
        return _thread(chat) | {"steps": folded(steps), "elements": elements}

    async def list_threads(self, pagination: Pagination, filters: ThreadFilter) -> Any:
        search = filters.search or ""
        most = _MOST_FOUND if search else pagination.first
        found = self.history.chats(filters.userId or "", search, pagination.cursor, most + 1)
        ids = [chat["id"] for chat in found[:most]] or [None]
        page = PageInfo(hasNextPage=len(found) > most, startCursor=ids[0], endCursor=ids[-1])
        return PaginatedResponse(pageInfo=page, data=[*map(_thread, found[:most])])

    async def _unused(self, *arguments: Any, **named: Any) -> Any:
        """The page has no feedback, favourites, editing or sharing."""

    get_element = delete_element = delete_step = upsert_feedback = delete_feedback = _unused
    get_favorite_steps = build_debug_url = close = _unused


def _thread(chat: sqlite3.Row) -> dict[str, Any]:
    return {
        "id": chat["id"],
        "name": chat["name"],
        "createdAt": chat["used"],
        "userId": chat["user"],
        "userIdentifier": chat["user"],
        "metadata": {},
        "steps": [],
    }
