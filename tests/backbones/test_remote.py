import json
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mea
from mea.backbones import choose_backbone, remote
from mea.backbones.local import Local
from mea.backbones.protocol import BackboneFailed, Prompt, choices, form, nullable, prose
from mea.progress import Cancelled, Progress
from tests.known import agent, named, photo_folder, redness, why

pytestmark = pytest.mark.slow  # LiteLLM takes seconds to import.

COLUMNS = ['size 5"', "a\\b", "two\nlines", 'âge "x"']
COLUMN = {"type": "string", "enum": COLUMNS}
CONDITION = form(column=COLUMN, value=nullable({"type": "integer", "minimum": 0, "maximum": 9}))
NESTED = form(
    filters={"type": "array", "items": CONDITION, "minItems": 1, "maxItems": 2},
    by=nullable(COLUMN),
)


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}


@contextmanager
def service():
    """Gives `replies` in turn, repeating the last, to requests for a completion.

    One is (status, body, headers), a function of the request, or None to never answer in time.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = self.rfile.read(int(self.headers["Content-Length"]))
            if self.path == "/api/show":
                server.shown.append(request)
                reply = 200, {"capabilities": server.capabilities}
            else:
                server.requests.append(request)
                server.times.append(time.monotonic())
                reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
            if reply is None:
                return time.sleep(3)
            status, body, *headers = reply(json.loads(request)) if callable(reply) else reply
            self.send_response(status)
            for name, value in [("Content-Type", "application/json"), *headers]:
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.times, server.shown, server.capabilities = [], [], [], []
        server.root = f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.root}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.setattr(remote, "_PAUSES", (0, 0))
    with service() as server:
        yield server


def reply_from(url, schema, name="openai/m", seconds=30, user="Go on.", progress=None):
    prompt = Prompt("Reply in JSON.", user, schema)
    return choose_backbone(name, url).reply(prompt, seconds, progress or Progress())


@pytest.mark.parametrize(
    ("reply", "reason", "requests"),
    [
        ((401, {"error": {"message": "no"}}), "API key", 1),
        ((429, {"error": {"message": "slow down"}}), "429", 3),
        ((500, {"error": {"message": "broken"}}), "InternalServerError", 3),
        (None, "timed out", 1),
        (completion(""), "empty", 1),
        (completion('{"plan": ["sh', "length"), "cut off", 1),
        (completion("Sure! I would use SHAP."), "not valid JSON", 1),
        (completion('{"plan": ["magic"]}'), "schema", 1),
    ],
)
def test_a_failure_gives_a_stated_fallback(mock, reply, reason, requests):
    mock.replies = [reply]
    limits = mea.Limits(llm_seconds=1 if reply is None else 30)
    asked = agent(llm="openai/m", llm_base_url=mock.url, limits=limits)
    answer = asked.explain("most_responsible", [12])
    assert named(answer.findings[0]) == ["debt", "income"]
    assert reason in answer.findings[0].fallback
    assert "was not used" in answer.text
    assert len(mock.requests) == requests


def test_a_passing_failure_is_retried(mock):
    mock.replies = [(429, {}), completion('{"plan": ["shap"]}'), completion('{"parts": ["debt"]}')]
    finding = why(agent(llm="openai/m", llm_base_url=mock.url, improve=False))
    assert (finding.source, finding.fallback) == ("agent", None)


def test_a_real_server(llama_server):
    asked = agent(llm="openai/smollm", llm_base_url=llama_server, strategy="tools", improve=False)
    finding = why(asked)
    assert (finding.source, finding.fallback) == ("agent", None)
    assert finding.tools


def test_a_key_in_the_environment_is_no_consent(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    assert isinstance(choose_backbone("local"), Local)


@pytest.mark.parametrize(("name", "sees"), [("openai/gpt-4o", True), ("openai/m", False)])
def test_only_a_model_that_sees_is_sent_the_picture(mock, tmp_path, name, sees):
    mock.replies = [completion('{"plan": ["sensitivity"]}'), (401, {})]
    why(mea.Agent(redness, photo_folder(tmp_path), llm=name, llm_base_url=mock.url), 4)
    assert (b"data:image/jpeg;base64" in mock.requests[1]) == sees
    assert b"the top right" in mock.requests[1]


def is_strict(schema):
    """By the rules that OpenAI gives for strict mode, and with no escapes in an enum."""
    fields = schema.get("properties", {})
    if fields and (schema["required"] != [*fields] or schema["additionalProperties"]):
        return False
    if "\\" in json.dumps(schema.get("enum", []), ensure_ascii=False):
        return False
    inner = [*fields.values(), *schema.get("anyOf", []), *filter(None, [schema.get("items")])]
    return all(map(is_strict, inner))


def test_a_strict_service_takes_a_nested_schema_with_quotes_in_its_enums(mock):
    def strictly(request):
        schema = request["response_format"]["json_schema"]["schema"]
        assert is_strict(schema) and not is_strict(NESTED)
        keys = schema["properties"]["by"]["anyOf"][0]["enum"]
        filters = [{"column": keys[0], "value": None}, {"column": keys[1], "value": 3}]
        return completion(json.dumps({"filters": filters, "by": keys[2]}))

    mock.replies = [strictly]
    filters = [{"column": COLUMNS[0], "value": None}, {"column": COLUMNS[1], "value": 3}]
    assert reply_from(mock.url, NESTED) == {"filters": filters, "by": COLUMNS[2]}
    assert len(mock.requests) == 1


def test_a_real_server_keeps_to_a_nested_schema_with_quotes_in_its_enums(llama_server):
    reply = reply_from(llama_server, NESTED, user='Rows where size 5" is 3.', seconds=300)
    assert reply["filters"][0]["column"] in COLUMNS and reply["by"] in (*COLUMNS, None)


def test_a_long_reply_from_anthropic_is_trimmed(mock, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    long = {"note": "Debt is high. Income is 52,000 a year.", "parts": ["b", "a", "c"]}
    message = {"id": "1", "type": "message", "role": "assistant", "model": "m"}
    message |= {"stop_reason": "end_turn", "usage": {"input_tokens": 1, "output_tokens": 1}}
    mock.replies = [(200, message | {"content": [{"type": "text", "text": json.dumps(long)}]})]
    schema = form(note=prose(27), parts=choices("abc", 2))
    reply = reply_from(mock.root, schema, "anthropic/claude-sonnet-4-5")
    assert reply == {"note": "Debt is high.", "parts": ["b", "a"]}


@pytest.mark.parametrize("taken", ["json_object", None])
def test_a_service_that_refuses_a_schema_is_asked_for_less(mock, monkeypatch, taken):
    def choosy(request):
        if request.get("response_format", {}).get("type") != taken:
            return 400, {"error": {"message": "This response_format type is unavailable now"}}
        assert '"enum": ["a", "b"]' in request["messages"][-1]["content"]
        return completion('{"parts": ["b"]}')

    monkeypatch.setenv("DEEPSEEK_API_KEY", "key")
    mock.replies = [choosy]
    reply = reply_from(mock.url, form(parts=choices("ab", 1)), "deepseek/deepseek-chat")
    assert reply == {"parts": ["b"]}


def test_a_retry_waits_for_as_long_as_it_was_asked_to(mock):
    mock.replies = [(429, {}, ("Retry-After", "1")), completion('{"note": "ok"}')]
    assert reply_from(mock.url, form(note=prose(9))) == {"note": "ok"}
    assert mock.times[1] - mock.times[0] >= 1


@pytest.mark.parametrize("name", ["openai/m", "anthropic/claude-sonnet-4-5"])
@pytest.mark.parametrize("as_date", [False, True])
def test_a_wait_past_the_limit_is_not_begun(mock, monkeypatch, name, as_date):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    when = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    mock.replies = [(429, {}, ("Retry-After", when))]
    with pytest.raises(BackboneFailed, match="asked for a wait"):
        reply_from(mock.url, form(note=prose(9)), name)
    assert len(mock.requests) == 1


def test_a_wait_can_be_cancelled(mock):
    def limited(request):
        threading.Timer(0.3, progress.cancel).start()
        return 429, {}, ("Retry-After", "25")

    progress, mock.replies = Progress(), [limited]
    with pytest.raises(Cancelled):
        reply_from(mock.url, form(note=prose(9)), progress=progress)
    assert len(mock.requests) == 1


@pytest.mark.parametrize("sees", [True, False])
def test_the_named_ollama_server_says_whether_a_model_sees(mock, monkeypatch, tmp_path, sees):
    def chat(content):
        return 200, {"message": {"role": "assistant", "content": content}, "done": True}

    mock.capabilities = ["completion", "vision"] if sees else ["completion"]
    mock.replies = [chat('{"plan": ["sensitivity"]}'), (401, {})]
    name = f"ollama_chat/llava:{sees}"
    with service() as default:
        monkeypatch.setenv("OLLAMA_API_BASE", default.root)
        why(mea.Agent(redness, photo_folder(tmp_path), llm=name, llm_base_url=mock.root), 4)
        time.sleep(0.5)  # LiteLLM works out a call's cost in the background.
    assert bool(json.loads(mock.requests[1])["messages"][-1].get("images")) == sees
    assert json.loads(mock.requests[0])["options"]["num_ctx"] >= 8192
    assert not default.shown and not default.requests
