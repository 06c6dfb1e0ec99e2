import hashlib
import sqlite3
from contextlib import closing

import pytest

import mea
from mea.chat.history import History
from tests.known import agent, loans, reviewer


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


def test_a_history_that_others_could_read_becomes_private(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_: tmp_path)
    (first := History(None, dataset)).touch("a", "ann")
    paths = [tmp_path, *tmp_path.iterdir()]
    assert len(paths) == 4  # with the write-ahead log and its index
    for path in paths:
        assert path.stat().st_mode & 0o077 == 0
        path.chmod(0o755)
    assert listed(History(None, dataset), "ann") == listed(first, "ann") == ["a"]
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize("damage", ["a page", "some words", "the end"])
def test_a_damaged_history_is_named_and_left_alone(dataset, tmp_path, damage):
    history = History(whole := tmp_path / "whole.sqlite", dataset)
    for chat in "abcdefgh":
        history.touch(chat, "ann")
        history.put(chat, "step", "1", {"output": "word " * 2000})
    history.delete("h")  # which also empties the write-ahead log into the file
    content = bytearray(whole.read_bytes())
    middle = len(content) // 8192 * 4096
    words = content.index(b"word " * 20, middle)
    if damage == "a page":
        content[middle : middle + 4096] = b"\xff" * 4096
    elif damage == "some words":
        content[words : words + 50] = bytes(50)
    else:
        del content[middle:]
    (file := tmp_path / "chats.sqlite").write_bytes(content)
    with pytest.raises(mea.MeaError, match=r"chats\.sqlite .*damaged.*--history"):
        History(file, dataset)
    assert file.read_bytes() == content


def test_a_search_finds_words_as_they_are_shown(dataset):
    history = History(":memory:", dataset)
    history.touch("a", "ann")
    history.put("a", "step", "1", {"output": r"Zoë is **declined** for net\_debt"})
    assert listed(history, "ann", "ZOË is declined for net_debt") == ["a"]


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
    history.touch("a", "ann")  # as an answer does that was on its way
    history.put("a", "answer", "2", {"output": "a private answer"})
    assert listed(history, "ann") == []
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


def detector(rows):
    from sklearn.svm import OneClassSVM

    return OneClassSVM().fit(rows), rows, {}


def logit(rows):
    formulas = pytest.importorskip("statsmodels.formula.api")
    rows = rows.assign(late=[0, 1] * (len(rows) // 2))
    model = formulas.logit("late ~ debt + income", rows).fit(disp=0)
    return model, rows.assign(late=rows["late"].map({0: "no", 1: "yes"})), {"target": "late"}


def parallel(rows):
    torch = pytest.importorskip("torch")
    return torch.nn.DataParallel(torch.nn.Linear(2, 2)), rows, {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "name", "classes"),
    [
        (detector, "OneClassSVM", ["0", "1"]),
        (logit, "BinaryResultsWrapper", ["no", "yes"]),
        (parallel, "DataParallel", ["0", "1"]),
    ],
)
def test_chats_that_the_first_release_filed_by_other_names_open(
    make, name, classes, dataset, tmp_path
):
    model, rows, options = make(loans()[["debt", "income"]].dropna().head(100))
    (other := History(file := tmp_path / "chats.sqlite", dataset)).touch("other", "ann")
    other.touch("old", "ann")
    other.put("old", "step", "1", {"output": "Why?"})
    subject = hashlib.sha256(repr((name, classes, [*rows])).encode()).hexdigest()[:16]
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.execute("UPDATE chats SET subject = ? WHERE id = 'old'", [subject])
    history = History(file, mea.Agent(model, rows, llm="none", **options).dataset)
    assert listed(history, "ann") == ["old"] and listed(other, "ann") == ["other"]
    history.touch("old", "ann")
    assert history.items("old", "step") == {"1": {"output": "Why?"}}
