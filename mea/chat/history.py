"""Chats in SQLite. Each write is committed at once, so a kill loses nothing that was shown."""

import hashlib
import json
import os
import re
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import platformdirs

from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.models.adapters import final_step, is_a
from mea.models.classes import sorted_labels
from mea.models.hub import unwrapped
from mea.models.schema import is_statsmodels
from mea.private import make_private, private_folder

File = str | os.PathLike[str] | None

_VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS chats (
    id TEXT PRIMARY KEY, subject TEXT NOT NULL, user TEXT NOT NULL, name TEXT, used TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS chats_of_user ON chats (subject, user, used);
-- A "step" or an "element" is what the page shows, and an "answer" is a saved answer.
-- "forgotten" marks the answer with its id as one from before the focus was cleared.
CREATE TABLE IF NOT EXISTS items (
    chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE, kind TEXT NOT NULL, id TEXT NOT NULL,
    json TEXT NOT NULL, content BLOB, PRIMARY KEY (chat, kind, id)
);
PRAGMA user_version = {_VERSION};
COMMIT;
"""
_NOW = "strftime('%Y-%m-%dT%H:%M:%fZ')"


class History:
    """The chats about one subject: a kind of model, its classes and its data's columns.

    Going by fingerprints would hide every chat whenever the model was retrained.
    """

    def __init__(self, file: File, dataset: Dataset) -> None:
        classifier, self._lock = dataset.classifier, threading.Lock()
        self.subject = _subject(classifier.adapter.name, classifier.names, dataset)
        self._deleted: set[str] = set()  # An answer that is on its way must not bring one back.
        folder = platformdirs.user_data_path("mea", False)
        path = Path(file or folder / "chats.sqlite").expanduser()
        try:
            if not file:
                private_folder(folder)
            self._database = _open(path)
        except (OSError, sqlite3.Error) as error:
            raise MeaError(
                f"Chats cannot be kept in {path} ({error}). Name another file, or :memory:, with "
                "--history or `history`."
            ) from None
        for earlier in _earlier_subjects(dataset):
            self._run("UPDATE chats SET subject = ? WHERE subject = ?", self.subject, earlier)

    def touch(self, chat: str, user: str) -> None:
        """Start the chat, or bring it to the top. One that is somebody else's is refused."""
        if chat not in self._deleted and not self._run(
            f"INSERT INTO chats VALUES (?, ?, ?, NULL, {_NOW}) ON CONFLICT DO UPDATE SET used = "
            "excluded.used WHERE user = excluded.user AND subject = excluded.subject RETURNING id",
            *(chat, self.subject, user),
        ):
            raise MeaError("This chat is about another model. Start a new one.")

    def is_open_to(self, chat: str, user: str) -> bool:
        """Whether this user can carry the chat on, or start it."""
        query = "SELECT 1 FROM chats WHERE id = ? AND (user != ? OR subject != ?)"
        return chat not in self._deleted and not self._run(query, chat, user, self.subject)

    def rename(self, chat: str, name: str) -> None:
        self._run("UPDATE chats SET name = ? WHERE id = ?", name, chat)

    def hand_over(self, user: str, to: str) -> None:
        query = "UPDATE chats SET user = ? WHERE user = ? AND subject = ?"
        self._run(query, to, user, self.subject)

    def delete(self, chat: str) -> None:
        self._deleted.add(chat)
        self._run("DELETE FROM chats WHERE id = ?", chat)
        self._run("PRAGMA wal_checkpoint(TRUNCATE)")  # or its words would linger in the log

    def chat(self, chat: str) -> sqlite3.Row | None:
        found = self._run("SELECT * FROM chats WHERE id = ? AND subject = ?", chat, self.subject)
        return found[0] if found else None

    def chats(self, user: str, search: str, after: str | None, most: int) -> list[sqlite3.Row]:
        """The latest first, from the one that follows `after`."""
        return self._run(
            """SELECT * FROM chats WHERE subject = ? AND user = ?
            AND (used, id) < (coalesce((SELECT used FROM chats WHERE id = ?), '9'), ?)
            AND (instr(plain(name), plain(?)) OR EXISTS (
                SELECT 1 FROM items WHERE chat = chats.id AND kind = 'step'
                AND instr(plain(json_extract(json, '$.output')), plain(?))
            )) ORDER BY used DESC, id DESC LIMIT ?""",
            *(self.subject, user, after, after or "", search, search, most),
        )

    def put(
        self, chat: str, kind: str, id: str, item: Mapping[str, Any], content: bytes | None = None
    ) -> None:
        """An item that is put again keeps its place. One for a deleted chat is dropped."""
        self._run(
            "INSERT INTO items SELECT id, ?, ?, ?, ? FROM chats WHERE id = ? "
            "ON CONFLICT DO UPDATE SET json = excluded.json",
            *(kind, id, json.dumps(item), content, chat),
        )

    def items(self, chat: str, kind: str) -> dict[str, Any]:
        """By id, oldest first."""
        query = "SELECT id, json FROM items WHERE chat = ? AND kind = ? ORDER BY rowid"
        return {id: json.loads(item) for id, item in self._run(query, chat, kind)}

    def content(self, chat: str, kind: str, id: str) -> bytes | None:
        query = "SELECT content FROM items WHERE chat = ? AND kind = ? AND id = ?"
        return next((row[0] for row in self._run(query, chat, kind, id)), None)

    def _run(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            try:
                return self._database.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise MeaError(
                    "The history of chats cannot be used: its file is damaged or locked, or the "
                    "disk is full.",
                    private=cause(error),
                ) from error


def _subject(model: str, classes: Iterable[Any], dataset: Dataset) -> str:
    columns = dataset.frame.columns.drop(dataset.index_columns)
    subject = model, [*map(str, classes)], [*map(str, columns)]
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:16]


def _earlier_subjects(dataset: Dataset) -> set[str]:
    """What the first release may have filed these chats under, where it named things otherwise.

    It called a model by its outermost type, and its classes by their positions or by the target.
    """
    classifier, model = dataset.classifier, dataset.classifier.adapter.model
    if is_a(final_step(model), "sklearn.base", "OutlierMixin"):
        name = classifier.adapter.name
    elif is_statsmodels(model) or unwrapped(model) is not model:
        name = type(model).__name__
    else:
        return set()
    spellings: list[Iterable[Any]] = [classifier.names, range(len(classifier.names))]
    if dataset.target is not None:
        spellings.append(sorted_labels(dataset.frame[dataset.target].dropna().unique().tolist()))
    return {_subject(name, classes, dataset) for classes in spellings}


def _open(path: Path) -> sqlite3.Connection:
    if str(path) != ":memory:":
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if path.exists():
            _check(path)
        path.touch(0o600)
        # SQLite gives the files that it makes beside a database the database's permissions.
        for suffix in ("", "-wal", "-shm", "-journal"):
            make_private(f"{path.resolve()}{suffix}")
    database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    database.row_factory = sqlite3.Row
    database.create_function("plain", 1, _plain, deterministic=True)
    for setting in (
        "journal_mode=WAL",
        "synchronous=NORMAL",
        "foreign_keys=ON",
        "secure_delete=ON",
    ):
        database.execute(f"PRAGMA {setting}")
    database.executescript(_SCHEMA)
    return database


def _plain(markdown: str | None) -> str:
    """As a search sees it: in one case, which SQLite knows only for ASCII, and without marks."""
    return re.sub(r"[*`\\]", "", markdown or "").casefold()


def _check(path: Path) -> None:
    """Read the whole file without writing to it, since writing to a damaged one loses more."""
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = bytes
        try:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            has_tables = database.execute("SELECT 1 FROM sqlite_master").fetchone()
            is_damaged = version == _VERSION and not _is_whole(database)
        except sqlite3.OperationalError:  # It is locked, or may not be read.
            raise
        except (sqlite3.DatabaseError, ValueError):
            is_damaged = True
    if is_damaged:
        raise sqlite3.DatabaseError(
            "it is damaged or is no history, and was left as it is; restore a copy, or save what "
            "is left with sqlite3's .recover"
        )
    if version > _VERSION:
        raise sqlite3.DatabaseError(f"it has version {version}, and this MEA reads {_VERSION}")
    if not version and has_tables:
        raise sqlite3.DatabaseError("it is another program's database")


def _is_whole(database: sqlite3.Connection) -> bool:
    for (item,) in database.execute("SELECT json FROM items"):
        json.loads(item)  # SQLite checks its pages, and not what they hold.
    return database.execute("PRAGMA integrity_check(1)").fetchone() == (b"ok",)
