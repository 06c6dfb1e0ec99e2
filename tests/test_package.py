import subprocess
import sys
import zipfile

import pytest

from tests.conftest import ROOT


@pytest.mark.slow
def test_the_wheel_carries_the_chats_config_and_every_asset(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert wheel.read("mea/chat/config.toml") == (ROOT / ".chainlit/config.toml").read_bytes()
        files = [f for f in (ROOT / "mea").rglob("*.*") if "__pycache__" not in f.parts]
        assert {file.relative_to(ROOT).as_posix() for file in files} <= {*wheel.namelist()}
