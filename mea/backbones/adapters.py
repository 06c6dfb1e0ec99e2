"""Finding an adapter, its base model, and how its agents were trained to work."""

import json
import shutil
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from mea.errors import MeaError
from mea.models.on_disk import file_of

DEFAULT_LOCAL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHIPPED = Path(__file__).parent / "adapter"
"""The adapter of llm="local", which `make agents` trains."""
HABITS = "agents.json"


class Habits(BaseModel):
    """Kept beside an adapter. The defaults are those of a model that has no such file."""

    version: int = Field(default=1, le=1)
    brief: bool = False
    """Whether it reads brief prompts."""
    tests: int = Field(default=0, ge=0)
    """How many candidate claims its Actor may test."""


def base_and_adapter(source: str) -> tuple[str, str | None]:
    """The model that `source` names; or, if that is an adapter, its base and the adapter.

    Each is a hub name or an absolute path.
    """
    folder = SHIPPED if source == "local" else Path(source).expanduser()
    name = str(folder.resolve()) if folder.is_dir() else source
    config = file_of(name, "adapter_config.json")
    if config is None:
        return name, None
    try:
        base = json.loads(config.read_bytes())["base_model_name_or_path"]
    except (ValueError, KeyError, TypeError):
        base = None
    if not isinstance(base, str) or not base:
        raise MeaError(f"{config} does not name its base_model_name_or_path.")
    inside = Path(name, base)  # A folder that is copied between machines holds its own base.
    return str(inside) if inside.is_dir() else base, name


def copy_shipped(beside: Path) -> Path:
    """Make the folder that holds a copy of the base model into the default language model."""
    folder = shutil.copytree(SHIPPED, beside.parent, dirs_exist_ok=True)
    config = json.loads((file := folder / "adapter_config.json").read_bytes())
    file.write_text(json.dumps(config | {"base_model_name_or_path": beside.name}, indent=2))
    return folder


def habits_of(adapter: str | None) -> Habits:
    file = file_of(adapter, HABITS) if adapter else None
    try:
        return Habits.model_validate_json(file.read_bytes()) if file else Habits()
    except ValidationError:
        raise MeaError(f"{file} is damaged, or from a later version of MEA.") from None
