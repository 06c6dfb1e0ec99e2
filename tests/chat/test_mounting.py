import json
import re
import subprocess
import sys
from typing import Annotated

import pytest
from fastapi import Depends, FastAPI, Header, HTTPException, Response
from fastapi.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

import mea
from mea.chat.history import History
from mea.chat.server import create_app, listen, serve
from mea.serving.login import Login
from tests.chat.conftest import surroundings
from tests.known import agent, reviewer

pytestmark = pytest.mark.slow  # Each imports Chainlit.

HERE = "http://127.0.0.1:8000"  # A TestClient opens no socket.
SOCKET = "/ws/socket.io/?EIO=4&transport="
WHY = {"question": "Why row 12?"}
TOKEN = "a token of some length"


@pytest.fixture(scope="module")
def asked():
    return agent()


def login(x_user: Annotated[str | None, Header()] = None):
    if not x_user:
        raise HTTPException(401)
    return x_user


def connect(client, path, **headers):
    address = HERE.replace("http", "ws") + path
    return client.websocket_connect(address, headers=headers | {"upgrade": "websocket"})


def opens(client, path, **headers):
    """Whether a WebSocket is accepted."""
    try:
        with connect(client, path, **headers):
            return True
    except WebSocketDisconnect:
        return False


def test_the_host_is_left_as_it_was(asked):
    app = FastAPI()
    app.post("/own")(lambda: "mine")
    before = [*app.user_middleware], dict(app.exception_handlers)
    mea.mount(app, asked, "/explain", history=":memory:")
    app.get("/explained")(lambda: "later")
    host = TestClient(app, HERE)
    assert host.get("/explained").json() == "later"
    assert [*app.openapi()["paths"]] == ["/own", "/explained"]
    assert (app.user_middleware, app.exception_handlers) == before
    elsewhere = {"origin": "http://127.0.0.1:1", "host": "own.test"}
    own = host.post("/own", content=b" " * 2_000_000, headers=elsewhere)
    assert own.json() == "mine" and {*own.headers} == {"content-length", "content-type"}
    assert host.get("/nowhere").json() == {"detail": "Not Found"}
    assert '"/explain/assets/' in host.get("/explain").text


def test_mounting_leaves_the_process_as_it_was(tmp_path):
    (tmp_path / ".env").write_text("FROM_DOTENV=1")
    script = """
import logging, os, sys, fastapi, mea, tests.known
assert "chainlit" not in sys.modules
mea.mount(fastapi.FastAPI(), tests.known.agent(), chat=False)
assert "chainlit" not in sys.modules
before = dict(os.environ)
mea.mount(fastapi.FastAPI(), tests.known.agent())
changed = {name for name, _ in os.environ.items() ^ before.items()}
assert all(name.startswith("CHAINLIT_") for name in changed), changed
assert not logging.root.handlers and logging.root.level == logging.WARNING
"""
    command = [sys.executable, "-c", script]
    subprocess.run(command, cwd=tmp_path, env=surroundings(tmp_path), check=True)
    assert [file.name for file in tmp_path.iterdir()] == [".env"]


@pytest.mark.parametrize("way", ["user", "dependency", "middleware"])
def test_every_kind_of_login_guards_the_page_the_api_and_the_socket(asked, way):
    app = FastAPI(dependencies=[Depends(login)] if way == "dependency" else [])
    if way == "middleware":

        @app.middleware("http")
        async def check(request, onward):
            return await onward(request) if "x-user" in request.headers else Response(None, 401)

    mea.mount(app, asked, "/x", user=login if way == "user" else None, history=":memory:")
    with TestClient(app, HERE) as host:
        for path in ("/", "/openapi.json", "/v1/models", "/project/settings", f"{SOCKET}polling"):
            assert host.get(f"/x{path}").status_code == 401
            assert host.get(f"/x{path}", headers={"x-user": "ann"}).status_code == 200
        assert host.post("/x/api/ask", json=WHY).status_code == 401
        assert not opens(host, f"/x{SOCKET}websocket")


def test_an_open_page_is_refused_once_its_user_has_signed_out(asked):
    mea.mount(app := FastAPI(), asked, "/x", user=login, history=":memory:")
    with TestClient(app, HERE) as host:
        session = json.loads(host.get(f"/x{SOCKET}polling", headers={"x-user": "ann"}).text[1:])
        assert session["upgrades"] == []
        assert not opens(host, f"/x{SOCKET}websocket&sid={session['sid']}")
        address, pong = f"/x{SOCKET}polling&sid={session['sid']}", "3"
        replies = [
            host.post(address, content=pong, headers={"x-user": u}) for u in ("", "bob", "ann")
        ]
        assert [reply.status_code for reply in replies] == [401, 403, 200]


def test_a_conversation_belongs_to_its_user_and_its_model(asked):
    app = FastAPI()
    mea.mount(app, asked, "/loans", user=login, chat=False)
    mea.mount(app, reviewer(), "/reviews/", user=login, chat=False)

    def post(path, name, **body):
        return TestClient(app).post(f"{path}/api/ask", json=body, headers={"x-user": name})

    assert "awful" in post("/reviews", "ann", question="Why row 0?").text
    then = {"question": "Why?", "conversation": post("/loans", "ann", **WHY).json()["conversation"]}
    tries = (("/loans", "ann"), ("/loans", "bob"), ("/reviews", "ann"))
    assert [post(*each, **then).status_code for each in tries] == [200, 404, 404]


def test_a_login_must_give_a_name(asked):
    app = FastAPI()
    mea.mount(app, asked, "/none", user=lambda: None, chat=False)
    mea.mount(app, asked, "/true", user=lambda: True, chat=False)
    assert TestClient(app).get("/none/v1/models").status_code == 401
    with pytest.raises(mea.MeaError, match="Return a name or an id"):
        TestClient(app).get("/true/v1/models")


def test_mistakes_in_mounting_are_named_and_mount_nothing(asked, tmp_path):
    mea.mount(app := FastAPI(), asked, "/one", history=":memory:")
    (tmp_path / "notes").write_text("These are not chats.")
    routes = [*app.routes]
    for options, said in [
        ({"path": "/two"}, "chat=False"),
        ({"path": "/one", "chat": False}, "already has something"),
        ({"path": "two"}, "start with a slash"),
        ({"origins": ["*"]}, "not an origin"),
    ]:
        with pytest.raises(mea.MeaError, match=said):
            mea.mount(app, asked, **options)
    with pytest.raises(mea.MeaError, match="Chats cannot be kept"):
        mea.mount(FastAPI(), asked, history=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "These are not chats."
    assert app.routes == routes and TestClient(app).get("/one/").is_success


@pytest.mark.parametrize(
    ("headers", "is_allowed"),
    [
        ({}, True),
        ({"origin": HERE}, True),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, True),
        ({"origin": "http://127.0.0.1:9000"}, True),
        ({"host": "proxy.test", "origin": "https://proxy.test"}, True),
        ({"origin": "http://127.0.0.1:9001"}, False),
        ({"origin": "null"}, False),
        ({"host": "other.test:8000"}, False),
        ({"host": "127.0.0.1.other.test", "origin": "http://127.0.0.1.other.test"}, False),
    ],
)
def test_hosts_and_origins_are_checked_on_the_websocket_too(asked, headers, is_allowed):
    origins = ["http://127.0.0.1:9000/", "https://Proxy.test:443"]
    with TestClient(create_app(asked, origins=origins, history=":memory:"), HERE) as client:
        for path in ("/", "/api/health"):
            assert client.get(path, headers=headers).status_code == (200 if is_allowed else 403)
        assert opens(client, f"{SOCKET}websocket", **headers) == is_allowed


def test_the_page_names_no_other_host_to_fetch_from(asked):
    client = TestClient(create_app(asked, history=":memory:"), HERE)
    for path in ("/", "/docs", "/redoc"):
        page = client.get(path)
        assert not re.search(r"""(href|src)=["']?https?:""", page.text)
        assert "default-src 'self'; img-src 'self'" in page.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("session", "is_allowed"), [("4259d3f6-082c-4c62-8f5b-7c66c1e82c96", True), ("a/b", False)]
)
def test_a_session_is_named_by_a_uuid(asked, session, is_allowed):
    with (
        TestClient(create_app(asked, history=":memory:"), HERE) as client,
        connect(client, f"{SOCKET}websocket") as socket,
    ):
        socket.receive_text()
        socket.send_text("40" + json.dumps({"sessionId": session, "clientType": "webapp"}))
        assert socket.receive_text().startswith("40" if is_allowed else "44")


def test_a_token_guards_all_but_health(asked):
    client = TestClient(create_app(asked, Login(TOKEN), history=":memory:"), HERE)
    assert client.get("/api/health").is_success
    for wrong in ("", "Bearer ", f"Bearer {TOKEN}x", "Basic ???", "Bearer é".encode()):
        for path in ("/", "/v1/models"):
            assert client.get(path, headers={"authorization": wrong}).status_code == 401
    assert client.get("/v1/models", headers={"authorization": f"Bearer {TOKEN}"}).is_success
    assert client.get("/", auth=("anyone", TOKEN)).is_success
    assert not opens(client, f"{SOCKET}websocket")


def test_the_token_in_an_address_becomes_a_cookie_for_this_run_and_port(asked):
    client = TestClient(create_app(asked, Login(TOKEN), history=":memory:"), HERE)
    assert client.get("/", params={"token": "é, and wrong"}).status_code == 401
    assert client.get("/v1/models", params={"token": TOKEN}).status_code == 401
    page = client.get("/", params={"token": TOKEN})
    assert (page.status_code, page.url) == (200, f"{HERE}/")
    assert page.headers["referrer-policy"] == "same-origin"
    cookie = page.history[0].headers["set-cookie"]
    assert (
        cookie.startswith("mea_session_8000=") and "HttpOnly" in cookie and "length" not in cookie
    )
    restarted = create_app(asked, Login(TOKEN), history=":memory:")
    assert TestClient(restarted, HERE, cookies=client.cookies).get("/").status_code == 401


def test_sharing_a_token_does_not_share_chats_and_the_owner_keeps_all_of_theirs(asked, tmp_path):
    app = create_app(asked, Login(TOKEN), history=tmp_path / "chats.sqlite")
    history = History(tmp_path / "chats.sqlite", asked.dataset)
    owner, colleague = TestClient(app, HERE), TestClient(app, HERE)

    def listed(client):
        body = {"pagination": {"first": 9}, "filter": {}}
        return {chat["id"] for chat in client.post("/project/threads", json=body).json()["data"]}

    history.touch("with no token", "user owner")
    for chat, client in (("by password", owner), ("the colleague's", colleague)):
        client.auth = ("", TOKEN)
        client.get("/")
        history.touch(chat, client.get("/user").json()["identifier"])
    owner.get("/", params={"token": TOKEN})
    assert listed(owner) == {"with no token", "by password"}
    assert listed(colleague) == {"the colleague's"}


@pytest.mark.parametrize("chosen", [None, TOKEN.replace(" ", "-")])
def test_a_new_token_is_printed_and_a_chosen_one_is_not(chosen, monkeypatch, capsys):
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)
    with listen("127.0.0.1", 0, login := Login(chosen)) as listener:
        serve(FastAPI(), listener, login, open_browser=False)
    assert (f"/?token={login.token}" in capsys.readouterr().out) == (chosen is None)


@pytest.mark.parametrize("host", ["0.0.0.0", "", "::"])
def test_any_other_address_needs_a_token(monkeypatch, host):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("It listened."))
    with pytest.raises(mea.MeaError, match="needs a token"):
        listen(host, 0, None)


@pytest.mark.parametrize(("token", "said"), [("short", "guessed"), ("é" * 16, "ASCII")])
def test_a_token_that_would_not_do_is_refused(token, said):
    with pytest.raises(mea.MeaError, match=said):
        Login(token)
