"""The answers of a chat: keeping them, carrying on from them, and handing them out as files."""

from itertools import pairwise
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from mea.agent import Agent
from mea.chat.history import History
from mea.conversation import Turn
from mea.inputs.fingerprint import fingerprints
from mea.results import Answer
from mea.saved import written
from mea.saved.record import SavedAnswer
from mea.serving.login import USER

_TYPES = {".html": "text/html", ".json": "application/json"}


class Archive:
    def __init__(self, agent: Agent, history: History) -> None:
        self.agent, self.history = agent, history
        # Taken now, since it calls the model, and a later call would be outside the queue's watch.
        self.fingerprints = fingerprints(agent.dataset)
        self.root = ""
        """The path at which browsers reach the page."""
        self.routes = APIRouter()
        self.routes.get("/chats/{chat}/{id}/{name}")(self._download)

    def keep(self, chat: str, id: str, question: str, answer: Answer, upload: bytes | None) -> None:
        saved = SavedAnswer.of(self.agent, answer, question, self.fingerprints)
        item = {"saved": saved.model_dump(mode="json"), "has_upload": upload is not None}
        self.history.put(chat, "answer", id, item, upload)

    def past(self, chat: str) -> list[Turn]:
        """Of the pictures only the last is loaded, since no question can reach an earlier one."""
        items = self.history.items(chat, "answer")
        forgotten = self.history.items(chat, "forgotten")
        items = {id: item for id, item in items.items() if id not in forgotten}
        last = next((id for id in reversed(items) if items[id]["has_upload"]), None)
        turns = []
        for id, item in items.items():
            answer = Answer(**item["saved"]["answer"])
            upload = self.history.content(chat, "answer", id) if id == last else None
            turns.append(Turn(None if answer.error else answer.request, upload, answer))
        return turns

    def forget(self, chat: str) -> None:
        """The answers so far stay in the chat, and no later question leans on them."""
        for id in self.history.items(chat, "answer"):
            self.history.put(chat, "forgotten", id, {})

    def still_true(self, chat: str, id: str, request: Request) -> Answer:
        """An answer of this user's, for working more out from. Raises `HTTPException`."""
        if not self._is_own(chat, request) or id not in (
            items := self.history.items(chat, "answer")
        ):
            raise HTTPException(404, "There is no such answer in your chats.")
        if items[id]["saved"]["fingerprints"] != self.fingerprints:
            raise HTTPException(409, "The model or its data has changed since then. Ask again.")
        return Answer(**items[id]["saved"]["answer"])

    def outdated(self, chat: str) -> set[str]:
        """The ids of the answers after which the model or the data changed."""
        items = self.history.items(chat, "answer")
        versions = [item["saved"]["fingerprints"] for item in items.values()]
        pairs = pairwise([*versions, self.fingerprints])
        return {id for id, (then, later) in zip(items, pairs, strict=True) if then != later}

    def _download(self, chat: str, id: str, name: str, request: Request) -> Response:
        """An element of the chat, or the answer with this id as answer.html or answer.json."""
        if self._is_own(chat, request):
            suffix, answers = name.removeprefix("answer"), self.history.items(chat, "answer")
            if suffix in _TYPES and id in answers:
                saved = SavedAnswer(**answers[id]["saved"])
                if self.agent.dataset.takes_uploads:
                    ids = list(answers)
                    self._attach(saved, chat, ids[: ids.index(id) + 1], suffix)
                file = Path(saved.file_name(suffix))
                headers = {"Content-Disposition": f'attachment; filename="{file}"'}
                return Response(written(saved, self.agent, file), 200, headers, _TYPES[suffix])
            if content := self.history.content(chat, "element", id):
                return Response(content, media_type=self.history.items(chat, "element")[id]["mime"])
        raise HTTPException(404, "There is no such file in your chats.")

    def _is_own(self, chat: str, request: Request) -> bool:
        found = self.history.chat(chat)
        return found is not None and found["user"] == request.scope[USER]

    def _attach(self, saved: SavedAnswer, chat: str, so_far: list[str], suffix: str) -> None:
        if saved.answer.request.new_case:
            uploads = (self.history.content(chat, "answer", id) for id in reversed(so_far))
            saved.attach(self.agent.dataset.upload(next(filter(None, uploads))))
        elif suffix == ".html" and saved.fingerprints["data"] != self.fingerprints["data"]:
            raise HTTPException(409, "The pictures have changed since then. Save this as JSON.")
