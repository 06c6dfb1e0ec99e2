"""Any model that LiteLLM can reach."""

import base64
import io
import json
import os
import time
from functools import cache, cached_property, lru_cache
from typing import Any

from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, parse
from mea.errors import cause
from mea.progress import Progress, in_background

_PAUSES = (0.5, 1.5)  # seconds before each retry
_MOST_TOKENS = 4096  # replies are short, but a reasoning model thinks within this too
_IMAGE_SIDE = 512
_ADVICE = {
    401: "the service refused the API key (HTTP 401); check the key in the environment",
    403: "the service refused access (HTTP 403); check the API key's permissions",
    404: "the service has no such model (HTTP 404); check llm and llm_base_url",
    429: "the service is limiting requests (HTTP 429); try again later or check the quota",
}


class _Transient(BackboneFailed):
    """Worth another try."""


class Remote(Backbone):
    def __init__(self, name: str, base_url: str | None = None) -> None:
        self.name = name
        self.base_url = base_url
        # Services are not deterministic, yet the same question must get the same answer.
        self._ask = lru_cache(maxsize=512)(self._request)

    @cached_property
    def sees(self) -> bool:
        return bool(_litellm().supports_vision(self.name))

    def prepare(self) -> None:
        in_background(_litellm)

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        key = (prompt.system, prompt.user, json.dumps(prompt.schema), _as_url(prompt), seconds)
        for pause in _PAUSES:
            try:
                return progress.wait_for(in_background(lambda: self._ask(*key)))
            except _Transient:
                time.sleep(pause)
                progress.checkpoint()
        return progress.wait_for(in_background(lambda: self._ask(*key)))

    def _request(
        self, system: str, user: str, schema: str, image: str, seconds: float
    ) -> dict[str, Any]:
        litellm = _litellm()
        # Some routes drop parts of the schema, so the model reads it too.
        content: Any = f"{user}\n\nThe reply's JSON Schema: {schema}"
        if image:
            picture = {"type": "image_url", "image_url": {"url": image}}
            content = [picture, {"type": "text", "text": content}]
        # A server of one's own seldom needs a key, but OpenAI's client will not start without.
        keyless = self.name.startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
        try:
            response = litellm.completion(
                model=self.name,
                api_base=self.base_url,
                api_key="none" if keyless and self.base_url else None,
                messages=[
                    {"role": "system", "content": system},
                    {"role": "user", "content": content},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "schema": json.loads(schema), "strict": True},
                },
                temperature=0,
                drop_params=True,  # some reasoning models take no temperature
                max_tokens=_MOST_TOKENS,
                timeout=seconds,
                num_retries=0,  # LiteLLM's own differ by provider, multiply, and repeat a 401
            )
            choice = response.choices[0]
        except litellm.Timeout:
            raise BackboneFailed(f"it timed out after {seconds:g} s (limits.llm_seconds)") from None
        except Exception as error:
            raise _explain(error) from error
        if choice.finish_reason == "length":
            raise BackboneFailed("its reply was cut off")
        return parse(choice.message.content, json.loads(schema))


def _as_url(prompt: Prompt) -> str:
    if prompt.image is None:
        return ""
    small, file = prompt.image.copy(), io.BytesIO()
    small.thumbnail((_IMAGE_SIDE, _IMAGE_SIDE))
    small.save(file, "JPEG")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _explain(error: Exception) -> BackboneFailed:
    status = getattr(error, "status_code", None) or 0
    if "LLM Provider NOT provided" in str(error):
        return BackboneFailed(
            "no such model is known; use 'local', 'none', 'hf/<name>' or a LiteLLM name such as "
            "'ollama_chat/<model>'"
        )
    failure = _Transient if status == 429 or status >= 500 else BackboneFailed
    return failure(_ADVICE.get(status, f"the request failed with {cause(error)}"))


@cache
def _litellm() -> Any:
    # Left to itself, LiteLLM fetches from the web and loads .env as it is imported.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True  # or it prints to stdout, into the middle of --json
    return litellm
