import runpy
import sys

import pytest

import mea
from tests import known
from tests.conftest import ROOT


def backbone(reply):
    class Own(mea.Backbone):
        writes = False

        def reply(self, prompt, seconds, progress):
            assert isinstance(prompt, mea.Prompt)
            return reply(prompt)

    return Own()


def raising(error):
    def reply(prompt):
        raise error

    return reply


def test_its_claim_is_the_one_that_is_checked():
    replies = {"plan": ["lime"], "parts": ["income"]}
    own = backbone(lambda prompt: {key: replies[key] for key in prompt.schema["properties"]})
    finding = known.why(known.agent(llm=own, improve=False))
    assert (known.named(finding), finding.source, finding.fallback) == (["income"], "agent", None)


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (lambda prompt: {"plan": ["secret"]}, "broke the schema"),
        (lambda prompt: "secret", "broke the schema"),
        (lambda prompt: None, "broke the schema"),
        (raising(ConnectionError("the key is secret")), "ConnectionError"),
        (raising(mea.BackboneFailed("it is asleep")), "it is asleep"),
    ],
)
def test_the_answer_comes_without_one_that_fails_and_says_why(reply, said):
    answer = known.agent(llm=backbone(reply)).explain("most_responsible", rows=[12])
    assert known.named(answer.findings[0])[0] == "debt"
    assert said in answer.text and "secret" not in answer.model_dump_json()


@pytest.mark.slow
def test_the_example_with_a_real_model(llama_server, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["backbone.py", llama_server])
    (finding,) = runpy.run_path(str(ROOT / "examples" / "backbone.py"))["answer"].findings
    assert finding.fallback is None and finding.own_claim.parts
    assert finding.principal.check.verdict == "confirmed"
