import sqlite3
from contextlib import closing

import pytest

import mea
from mea.chat.page.history import History
from tests.known import agent, reviewer


@pytest.fixture(scope="module")
def dataset():
    return agent().dataset


def listed(history, user, search="", after=None):
    return [chat["id"] for chat in history.chats(user, search, after, 10)]


def test_chats_are_listed_to_their_own_user_and_model(dataset, tmp_path):
    history = History(file := tmp_path / "new" / "chats.sqlite", dataset)
    for chat, user, words in (("a", "ann", "Why 100%?"), ("b", "bob", "Why?"), ("c", "ann", "Hi")):
        history.touch(chat, user)
        history.put(chat, "step", "1", {"output": words})
    assert sorted(listed(history, "ann")) == ["a", "c"]
    assert [listed(history, "ann", search) for search in ("why", "%", "'")] == [["a"], ["a"], []]
    assert listed(History(file, reviewer().dataset), "ann") == []
    with pytest.raises(mea.MeaError, match="Start a new one"):
        history.touch("a", "bob")
    assert file.stat().st_mode & 0o077 == 0


def test_pages_of_chats_lose_none(dataset):
    history, seen = History(":memory:", dataset), []
    for chat in range(25):  # faster than the clock ticks
        history.touch(str(chat), "ann")
    while page := listed(history, "ann", after=seen[-1] if seen else None):
        seen += page
    assert sorted(map(int, seen)) == list(range(25))


def test_a_deleted_chat_leaves_nothing_on_disk(dataset, tmp_path):
    history = History(tmp_path / "chats.sqlite", dataset)
    history.touch("a", "ann")
    history.put("a", "answer", "1", {"output": "a private question"}, b"a private picture")
    history.delete("a")
    assert not any(b"a private" in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("statement", "said"),
    [("PRAGMA user_version = 2", "version 2"), ("CREATE TABLE own (x)", "another program's")],
)
def test_a_newer_or_foreign_database_is_left_alone(dataset, tmp_path, statement, said):
    with closing(sqlite3.connect(file := tmp_path / "chats.sqlite")) as database:
        database.execute(statement)
    before = file.read_bytes()
    with pytest.raises(mea.MeaError, match=said):
        History(file, dataset)
    assert file.read_bytes() == before
