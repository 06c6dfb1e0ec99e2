"""The language models behind the agents."""

import os
from pathlib import Path

from mea.backbones.adapters import DEFAULT_LOCAL as DEFAULT_LOCAL
from mea.backbones.custom import Custom
from mea.backbones.protocol import Backbone
from mea.errors import MeaError


def choose_backbone(
    llm: str | os.PathLike[str] | Backbone, base_url: str | None = None
) -> Backbone | None:
    """The backbone that `llm=` names, or None for "none". Nothing is loaded or contacted yet."""
    if isinstance(llm, Backbone):
        return llm if type(llm).__module__.startswith("mea.") else Custom(llm)
    name, folder = str(llm).strip(), Path(llm).expanduser()
    is_local = name == "local" or name.startswith("hf/") or _holds_a_model(folder)
    if base_url and (is_local or name == "none"):
        raise MeaError(
            f"llm_base_url is for a served model, but llm is {name!r}. "
            "Name one that LiteLLM knows, such as 'openai/<model>'."
        )
    if name.casefold() == "none":
        return None
    if is_local:
        from mea.backbones.local import local_backbone

        return local_backbone(name.removeprefix("hf/"))
    from mea.backbones.remote import Remote

    return Remote(name, base_url)


def _holds_a_model(folder: Path) -> bool:
    return any((folder / file).is_file() for file in ("config.json", "adapter_config.json"))
