import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import mea
from mea.backbones import choose_backbone
from mea.backbones.local import Local
from tests.known import agent, named, photo_folder, redness, why


def completion(content, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return 200, {"id": "1", "object": "chat.completion", "model": "m", "choices": [choice]}


@pytest.fixture
def mock():
    """A service that gives `replies` in turn, repeating the last. None never answers in time."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            reply = server.replies[min(len(server.requests), len(server.replies)) - 1]
            if reply is None:
                return time.sleep(3)
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            return self.wfile.write(json.dumps(reply[1]).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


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
    answer = agent(llm="openai/m", llm_base_url=mock.url, limits=limits).ask("Why row 12?")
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
