import base64
import io
import json
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

import mea
from mea.operations import OPERATIONS
from tests.chat.held import Held
from tests.known import agent, photo, photo_folder, redness, reviewer, risk
from tests.servers import in_thread, until

pytestmark = pytest.mark.slow


def api_of(asked):
    mea.mount(app := FastAPI(openapi_url=None), asked, "", chat=False)
    return app


@pytest.fixture(scope="module")
def url():
    with in_thread(api_of(agent())) as address:
        yield address


@pytest.fixture
def client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0)


def post(url, **body):
    return httpx.post(f"{url}/api/ask", json=body, timeout=60)


def events(response):
    blocks = (block.split("\n") for block in response.text.strip().split("\n\n"))
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in blocks]


def user(content):
    return {"role": "user", "content": content}


def test_the_routes_and_their_fields_are_pinned(url):
    schema = httpx.get(f"{url}/openapi.json").json()
    assert {path: [*methods] for path, methods in schema["paths"].items()} == {
        "/api/health": ["get"],
        "/api/ask": ["post"],
        "/v1/models": ["get"],
        "/v1/models/{name}": ["get"],
        "/v1/chat/completions": ["post"],
    }
    fields = {
        name: {*s.get("properties", ())} for name, s in schema["components"]["schemas"].items()
    }
    assert fields["Question"] == {"question", "request", "conversation", "image", "stream"}
    operations = schema["components"]["schemas"]["StrictRequest"]["properties"]["operations"]
    assert operations["items"]["enum"] == list(OPERATIONS)
    assert fields["Reply"] >= {"text", "request", "findings", "error", "conversation"}
    assert httpx.get(f"{url}/api/health").json() == {"status": "ok"}


def test_an_answer_is_the_agents_own_and_its_conversation_goes_on(url):
    first, other = (post(url, question=f"Why row {row}?").json() for row in (12, 13))
    assert mea.Answer(**first) == agent().ask("Why row 12?")
    for reply, row in ((first, 12), (other, 13)):
        then = post(url, question="What would change that?", conversation=reply["conversation"])
        assert then.json()["request"]["row_ids"] == [row]
        assert then.json()["conversation"] == reply["conversation"]


def test_a_request_is_answered_without_being_read(monkeypatch):
    api = TestClient(api_of(asked := agent()))
    monkeypatch.setattr(asked.parser, "understand", lambda *_, **__: pytest.fail("It was read."))
    request = {"operations": ["most_responsible"], "row_ids": [12]}
    reply = api.post("/api/ask", json={"request": request}).json()
    assert mea.Answer(**reply).findings == asked.explain("most_responsible", [12]).findings
    assert reply["follow_ups"]
    for choice in reply["follow_ups"]:
        then = api.post("/api/ask", json={"request": choice["request"]}).json()
        assert then["findings"][0]["kind"] == choice["request"]["operations"][0]


def test_steps_are_streamed_and_then_the_answer(url):
    response = post(url, question="Why row 12?", stream=True)
    *steps, (last, answer) = events(response)
    assert response.headers["content-type"].startswith("text/event-stream")
    assert [step["name"] for _, step in steps if step["done"]][-2:] == ["Check", "Search"]
    assert last == "answer"
    assert post(url, question="Why?", conversation=answer["conversation"]).json()["findings"]


def test_a_question_with_no_answer_is_no_failure(url):
    response = post(url, question="Why row 4000?")
    assert response.status_code == 200
    assert "no row 4000" in response.json()["error"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ({}, 422, "question"),
        ({"question": "Why?", "request": {"operations": ["count"]}}, 422, "either"),
        ({"request": {"operations": []}}, 422, "operations"),
        ({"request": {"operations": ["predict"], "row_id": 12}}, 422, "row_id"),
        ({"request": {"operations": ["predict"], "row_ids": [1] * 9000}}, 413, "limits."),
        ({"question": 12}, 422, "question"),
        ({"question": "Why \ud800?"}, 422, "question"),
        ({"question": "Why?", "model": "other.joblib"}, 422, "model"),
        ({"question": "Why?", "conversation": "made up"}, 404, "no such conversation"),
        ({"question": "Why?", "image": "AAAA"}, 422, "cannot be asked about a picture"),
        ({"question": "x" * 10_001}, 413, "limits.question_characters"),
        ({"question": "x" * 2_000_000}, 413, "limits.question_characters"),
    ],
)
def test_bad_requests_are_refused_with_a_reason(url, body, status, said, stream):
    content, headers = json.dumps(body | {"stream": stream}), {"content-type": "application/json"}
    response = httpx.post(f"{url}/api/ask", content=content, headers=headers)
    assert response.status_code == status
    assert said in response.json()["error"]["message"]
    assert len(response.content) < 400


@pytest.mark.parametrize("content", [b"", b"{", b"\xff\xfe\xfd", b"[" * 100_000])
def test_what_is_not_json_is_refused(url, content):
    headers = {"content-type": "application/json"}
    assert httpx.post(f"{url}/api/ask", content=content, headers=headers).status_code in (400, 422)


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(url):
    pieces = (b" " * 100_000 for _ in range(20))
    assert httpx.post(f"{url}/api/ask", content=pieces).status_code == 413


def test_a_pasted_text_has_the_limit_of_a_text():
    api = TestClient(api_of(reviewer(limits=mea.Limits(text_characters=20_000))))
    for words, status in ((3000, 200), (5000, 413)):
        question = f'Predict "{"fine " * words}"'
        assert api.post("/api/ask", json={"question": question}).status_code == status


def test_pictures_come_as_base_64_and_have_their_limits(tmp_path):
    limits = mea.Limits(image_pixels=5000, upload_bytes=50_000)
    api = TestClient(api_of(mea.Agent(redness, photo_folder(tmp_path), llm="none", limits=limits)))

    def encoded(image):
        image.save(file := io.BytesIO(), "PNG")
        return base64.b64encode(file.getvalue()).decode()

    def send(image):
        return api.post("/api/ask", json={"question": "Why?", "image": image})

    assert send(encoded(photo(20))).json()["findings"][0]["parts"][0]["box"]
    assert "limits.image_pixels" in send(encoded(photo(size=(80, 80)))).text
    assert [send(image).status_code for image in ("AAAA", "AAAA" * 20_000)] == [422, 413]

    def complete(address):
        picture = {"type": "image_url", "image_url": {"url": address}}
        messages = [
            user([{"type": "text", "text": "Why?"}, picture]),
            user("What class is my picture?"),
        ]
        return api.post("/v1/chat/completions", json={"model": "mea", "messages": messages})

    assert "square" in complete(f"data:image/png;base64,{encoded(photo(20))}").text
    assert complete(str(tmp_path / "plain" / "0.png")).status_code == 400


def test_the_openai_client_lists_asks_streams_and_follows_up(client):
    assert [model.id for model in client.models.list()] == ["mea"]
    messages = [{"role": "system", "content": "Talk about row 3."}, user("Why row 12?")]
    said = client.chat.completions.create(model="mea", messages=messages, temperature=0.2)
    assert said.choices[0].message.content == agent().ask("Why row 12?").text

    messages += [said.choices[0].message, user("Why row 4000?"), user("And if its debt were 10?")]
    chunks = list(client.chat.completions.create(model="mea", messages=messages, stream=True))
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    assert "row 12" in text and "**approved**" in text
    assert chunks[-1].choices[0].finish_reason == "stop"
    with client.chat.completions.stream(model="mea", messages=messages) as stream:
        assert stream.get_final_completion().choices[0].message.content == text


def test_the_openai_client_is_told_the_usage(client):
    asked = {"model": "mea", "messages": [user("Predict row 12")]}
    said = client.chat.completions.create(**asked)
    words = len(said.choices[0].message.content.split())
    assert (said.usage.prompt_tokens, said.usage.total_tokens) == (3, 3 + words)
    *chunks, last = client.chat.completions.create(
        **asked, stream=True, stream_options={"include_usage": True}
    )
    assert (last.usage, last.choices) == (said.usage, [])
    assert all(chunk.usage is None for chunk in chunks)


def test_the_openai_client_can_point_into_a_list(client):
    messages = [user(question := "Show the rows with debt over 30")]
    said = client.chat.completions.create(model="mea", messages=messages).choices[0].message
    said = client.chat.completions.create(
        model="mea", messages=[*messages, said, user("Why the second one?")]
    )
    second = agent().ask(question).findings[0].table[1]["row"]
    assert f"row {second} " in said.choices[0].message.content


def test_the_openai_client_gets_its_own_kinds_of_error(client):
    with pytest.raises(openai.NotFoundError, match="called 'mea'"):
        client.chat.completions.create(model="other", messages=[user("Why?")])
    with pytest.raises(openai.BadRequestError, match="last message"):
        client.chat.completions.create(model="mea", messages=[])


def test_conversations_at_once_do_not_mix(url):
    def talk(row):
        name = post(url, question=f"Predict row {row}").json()["conversation"]
        return post(url, question="Why?", conversation=name).json()["findings"][0]["row_id"]

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(talk, range(12))) == list(range(12))


def test_a_full_queue_gives_429_and_whoever_leaves_gives_up_their_place():
    model = Held()
    with in_thread(api_of(agent(model, limits=mea.Limits(at_once=1, waiting=1)))) as url:

        def join():
            body = {"question": "Why row 13?", "stream": True}
            return httpx.stream("POST", f"{url}/api/ask", json=body, timeout=60)

        model.hold()
        with ThreadPoolExecutor() as pool:
            first = pool.submit(post, url, question="Why row 12?")
            assert model.entered.wait(60)
            with join() as waiting:
                refused = post(url, question="Why row 14?")
                assert (waiting.status_code, refused.status_code) == (200, 429)
                assert "limits.waiting" in refused.text and refused.headers["retry-after"]
                assert httpx.get(f"{url}/api/health").is_success
            for _ in range(100):  # until the server has noticed the closed connection
                with join() as response:
                    if response.is_success:
                        model.release()
                        response.read()
                        break
                time.sleep(0.05)
            (_, queued), *_, (_, answer) = events(response)
            assert (queued["name"], answer["request"]["row_ids"]) == ("Queue", [13])
            assert first.result().json()["request"]["row_ids"] == [12]


def test_a_local_language_model_has_a_shorter_queue(monkeypatch):
    monkeypatch.setattr("mea.backbones.local.Local.prepare", lambda _: None)  # It is never asked.
    model, limits = Held(), mea.Limits(at_once=1, waiting_local=0)
    with in_thread(api_of(agent(model, llm="local", limits=limits))) as url:
        model.hold()
        with ThreadPoolExecutor() as pool:
            first = pool.submit(post, url, question="Predict row 12")
            assert model.entered.wait(60)
            refused = post(url, question="Why row 13?")
            model.release()
    assert refused.status_code == 429 and "limits.waiting_local" in refused.text
    assert first.result().is_success


@pytest.mark.parametrize(("at_once", "later"), [(2, 200), (1, 503)])
def test_a_model_that_hangs_fails_its_question_and_health_until_it_is_back(
    monkeypatch, at_once, later
):
    monkeypatch.setattr("mea.serving.queue.GRACE_SECONDS", 1)
    model = Held()
    api = TestClient(api_of(agent(model, limits=mea.Limits(at_once=at_once, model_seconds=2))))

    def send(operation, *rows):
        return api.post("/api/ask", json={"request": {"operations": [operation], "row_ids": rows}})

    assert send("help").is_success
    model.hold()
    with ThreadPoolExecutor() as pool:
        hung = list(pool.map(lambda row: send("predict", row), range(at_once)))
    assert all(r.status_code == 504 and "limits.model_seconds" in r.text for r in hung)
    assert send("help").status_code == later
    health = api.get("/api/health")
    assert (health.status_code, health.json()) == (503, {"status": "stuck"})
    model.release()
    until(lambda: api.get("/api/health").is_success)
    assert send("predict", 12).json()["findings"][0]["predicted"] == "declined"


def test_what_the_model_raises_is_logged_and_not_sent(caplog):
    def model(rows):
        if is_broken:
            raise ValueError("Ann Lee owes 27")
        return risk(rows)

    is_broken = False
    api = TestClient(api_of(asked := agent(model)))
    is_broken = True
    chat = {"model": "mea", "messages": [user("Why row 12?")]}
    for stream in (False, True):
        for route, body in (
            ("api/ask", {"question": "Why row 12?"}),
            ("v1/chat/completions", chat),
        ):
            text = api.post(route, json=body | {"stream": stream}).text
            assert "The model raised" in text and "Ann Lee" not in text
    assert "Ann Lee" in caplog.text
    assert "Ann Lee" in asked.ask("Why row 12?").error


def test_a_fault_of_ours_is_logged_and_not_sent(monkeypatch, caplog):
    api = TestClient(api_of(agent()))
    monkeypatch.setattr("mea.operations.answering.word", lambda *_: {}["a secret"])
    whole = api.post("/api/ask", json={"question": "Why row 12?"})
    streamed = api.post("/api/ask", json={"question": "Why row 12?", "stream": True})
    assert (whole.status_code, events(streamed)[-1][0]) == (500, "error")
    assert "a secret" in caplog.text and "a secret" not in whole.text + streamed.text
