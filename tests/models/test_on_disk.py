import json

import pytest
from huggingface_hub import constants, get_session

from mea.models.on_disk import file_of, is_on_disk
from tests.conftest import SMALL_LLM, downloaded


@pytest.fixture
def requests(monkeypatch):
    """What the hub's client is asked to send, from the call on. None of it is sent."""

    def watch():
        def send(client, request, **options):
            asked.append(request.url.path)
            raise RuntimeError("The hub was asked.")

        asked = []
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(type(get_session()), "send", send)
        return asked

    return watch


def test_an_interrupted_download_is_not_on_disk(tmp_path, monkeypatch, requests):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    repository, commit, asked = tmp_path / "models--someone--model", "a" * 40, requests()
    (folder := repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    index = json.dumps({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}})
    files = "config.json", "model.safetensors.index.json", "1.safetensors", "2.safetensors"
    for file in *files, "tokenizer.json":
        assert not is_on_disk("someone/model")
        (folder / file).write_text(index)
    assert is_on_disk("someone/model")
    assert file_of("someone/model", "adapter_config.json") is None and not asked
    (folder / "2.safetensors").unlink()
    assert not is_on_disk("someone/model")
    assert file_of("someone/model", "adapter_config.json") is None and asked


@pytest.mark.slow
def test_the_hub_is_not_asked_about_a_model_on_disk(requests):
    from mea.backbones.decoder import Decoder
    from mea.backbones.weights import Weights
    from mea.models.hub import load

    downloaded(SMALL_LLM)
    classifier = downloaded("microsoft/resnet-50")
    asked = requests()
    Decoder("local")
    Weights("local", "cpu").adapted()
    load(classifier)
    assert not asked
