import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.servers import free_port, serving

ROOT = Path(__file__).parent.parent
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"

if "PYTEST_XDIST_WORKER" in os.environ:  # Threads that wait for each other's cores are slow.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def missing(reason):
    """Skip, unless this is CI, where all that the tests need must be there."""
    (pytest.fail if os.environ.get("MEA_NO_SKIPS") else pytest.skip)(reason)


def downloaded(name):
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.txt", "*.jinja", "model.safetensors"]
    try:
        snapshot_download(name, allow_patterns=wanted, ignore_patterns=["*/*"])
    except OSError as error:
        missing(f"{name} could not be downloaded: {error}")
    return name


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets that may not be redistributed. docs/benchmarks.md gives the layout."""
    folder = Path(os.environ.get("MEA_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the benchmark data is absent; set MEA_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def small_llm():
    from mea.backbones import choose_backbone

    name = f"hf/{downloaded(SMALL_LLM)}"
    kept = choose_backbone(name)  # a model stays loaded for as long as something holds it
    yield name
    del kept


@pytest.fixture(scope="session")
def shipped():
    from mea.backbones import choose_backbone

    downloaded(SMALL_LLM)
    return choose_backbone("local")


@pytest.fixture(scope="session")
def llama_server(tmp_path_factory):
    """The base URL of a real llama.cpp server. Any `openai/<name>` reaches its model."""
    program = shutil.which("llama-server") or missing("llama-server is not on the PATH")
    file = tmp_path_factory.mktemp("llama") / "smollm.gguf"
    convert = [sys.executable, ROOT / "tests" / "smollm_to_gguf.py", downloaded(SMALL_LLM), file]
    subprocess.run(convert, check=True)
    port = free_port()
    command = [program, "-m", file, "--host", "127.0.0.1", "--port", str(port), "-c", "8192"]
    with serving([*command, "-t", "1"], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"
