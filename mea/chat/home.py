"""The folder that Chainlit reads its settings from and writes its files to."""

import atexit
import json
import os
import re
import shutil
import tempfile
from functools import cache
from pathlib import Path

_HERE = Path(__file__).parent
_REMOTE_LINK = re.compile(r'<link[^>]*href="https://[^>]*>')


@cache
def make_home() -> Path:
    """Call before Chainlit is imported, or it writes to the working directory and loads .env."""
    home = Path(tempfile.mkdtemp(prefix="mea-chat-"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    packaged = _HERE / "config.toml"
    config = packaged if packaged.is_file() else _HERE.parents[1] / ".chainlit" / "config.toml"
    (home / ".chainlit").mkdir()
    shutil.copy(config, home / ".chainlit")
    shutil.copytree(_HERE / "public", home / "public")
    shutil.copy(_HERE / "readme.md", home / "chainlit_en-US.md")
    (home / "app.py").touch()  # Chainlit wants a script; our handlers close over the agent instead
    os.environ["CHAINLIT_APP_ROOT"] = str(home)
    os.environ["CHAINLIT_ENV_FILE"] = os.devnull
    return home


def furnish(home: Path) -> None:
    """Adjust what Chainlit's import has put in place, where it has no setting for it."""
    import chainlit.server

    file = home / ".chainlit" / "translations" / "en-US.json"
    wording = json.loads(file.read_bytes())
    wording["chat"]["watermark"] = "Every reason shown was checked against the classifier."
    wording["chat"]["input"]["placeholder"] = "Ask about the model, or type help"
    file.write_text(json.dumps(wording))
    # The page would ask another host for the styles of formulas, which are switched off.
    page = chainlit.server.get_html_template
    chainlit.server.get_html_template = lambda root_path: _REMOTE_LINK.sub("", page(root_path))
