"""Any model that LiteLLM can reach."""

import base64
import io
import json
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import httpx
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, Schema, decoded, validated
from mea.backbones.schemas import fitted, safe_keys, with_keys
from mea.errors import logged
from mea.progress import Progress, in_background

_PAUSES = (0.5, 1.5)  # seconds before each retry
_MOST_TOKENS = 4096  # replies are short, but a reasoning model thinks within this too
_IMAGE_SIDE = 512
_OLLAMA, _OLLAMA_SERVER = ("ollama", "ollama_chat"), "http://localhost:11434"
_OLLAMA_CONTEXT = 16_384  # tokens
_ADVICE = {
    401: "the service refused the API key (HTTP 401); check the key in the environment",
    403: "the service refused access (HTTP 403); check the API key's permissions",
    404: "the service has no such model (HTTP 404); check llm and llm_base_url",
    429: "the service is limiting requests (HTTP 429); try again later or check the quota",
}


class _Transient(BackboneFailed):
    """Worth another try, after `retry_after` seconds if the service named a time."""

    def __init__(self, message: str, retry_after: float) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class _Refused(BackboneFailed):
    """The request as it stands, which may be for the form of reply that it asks for."""


class Remote(Backbone):
    def __init__(self, name: str, base_url: str | None = None) -> None:
        self.name = name
        self.base_url = base_url
        self._sees: bool | None = None
        # Services are not deterministic, yet the same question must get the same answer.
        self._ask = lru_cache(maxsize=512)(self._request)

    @property
    def sees(self) -> bool:
        if self._sees is None:
            provider, _, model = self.name.partition("/")
            if provider in _OLLAMA:
                self._sees = _ollama_sees(model, self.base_url)
            else:
                self._sees = _litellm().supports_vision(self.name)
        return bool(self._sees)

    def prepare(self) -> None:
        in_background(_litellm)

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        key = (prompt.system, prompt.user, json.dumps(prompt.schema), _as_url(prompt), seconds)
        patience = seconds
        for pause in _PAUSES:
            try:
                return progress.wait_for(in_background(partial(self._ask, *key)))
            except _Transient as failure:
                if failure.retry_after > patience:
                    raise BackboneFailed(
                        f"{failure} (it asked for a wait of {failure.retry_after:.0f} s, which "
                        "limits.llm_seconds does not allow)"
                    ) from failure
                patience -= failure.retry_after
                wait = max(pause, failure.retry_after)
                progress.wait_for(in_background(partial(time.sleep, wait)))
        return progress.wait_for(in_background(partial(self._ask, *key)))

    def _request(
        self, system: str, user: str, schema_json: str, image: str, seconds: float
    ) -> dict[str, Any]:
        schema = json.loads(schema_json)
        keys = safe_keys(schema)
        offered = with_keys(schema, keys)
        messages = [
            {"role": "system", "content": system},
            {"role": "user", "content": _content(user, offered, keys, image)},
        ]
        strict = {"name": "reply", "schema": offered, "strict": True}
        # Each refusal is met with a looser demand. The reply is validated here in any case.
        for demand in ({"type": "json_schema", "json_schema": strict}, {"type": "json_object"}):
            with suppress(_Refused):
                text = self._complete(messages, demand, seconds)
                break
        else:
            text = self._complete(messages, None, seconds)
        return validated(fitted(decoded(text), schema, keys), schema)

    def _complete(
        self, messages: list[Any], response_format: dict[str, Any] | None, seconds: float
    ) -> str | None:
        litellm = _litellm()
        # A server of one's own seldom needs a key, but OpenAI's client will not start without.
        keyless = self.name.startswith("openai/") and not os.environ.get("OPENAI_API_KEY")
        # Ollama's default context is shorter than the parser's prompt, which it cuts silently.
        context = {"num_ctx": _OLLAMA_CONTEXT} if self.name.partition("/")[0] in _OLLAMA else {}
        try:
            response = litellm.completion(
                model=self.name,
                api_base=self.base_url,
                api_key="none" if keyless and self.base_url else None,
                messages=messages,
                response_format=response_format,
                temperature=0,
                drop_params=True,  # some reasoning models take no temperature
                max_tokens=_MOST_TOKENS,
                timeout=seconds,
                num_retries=0,  # LiteLLM's own differ by provider, multiply, and repeat a 401
                **context,
            )
            choice = response.choices[0]
        except litellm.Timeout:
            raise BackboneFailed(f"it timed out after {seconds:g} s (limits.llm_seconds)") from None
        except Exception as error:
            raise _explain(error) from error
        if choice.finish_reason == "length":
            raise BackboneFailed("its reply was cut off")
        return choice.message.content


def _content(user: str, schema: Schema, keys: Mapping[str, str], image: str) -> Any:
    # Some routes drop parts of the schema, so the model reads it too.
    text = f"{user}\n\nThe reply's JSON Schema: {json.dumps(schema, ensure_ascii=False)}"
    if keys:
        text += f"\nWrite these options as follows: {json.dumps(keys, ensure_ascii=False)}"
    if not image:
        return text
    return [{"type": "image_url", "image_url": {"url": image}}, {"type": "text", "text": text}]


def _ollama_sees(model: str, base_url: str | None) -> bool | None:
    """None if the server did not say.

    LiteLLM would ask the default server and not this one, and does not read the capabilities.
    """
    server = base_url or os.environ.get("OLLAMA_API_BASE") or _OLLAMA_SERVER
    url = f"{server.rstrip('/').removesuffix('/api/chat')}/api/show"
    key = os.environ.get("OLLAMA_API_KEY")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    try:
        shown = httpx.post(url, json={"model": model}, headers=headers).raise_for_status().json()
        return "vision" in shown["capabilities"]
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, LookupError, TypeError):
        return None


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
    message = _ADVICE.get(status, f"the request failed with {logged(error)}")
    if status == 429 or status >= 500:
        return _Transient(message, _retry_after(error))
    litellm = _litellm()
    for_its_text = litellm.ContextWindowExceededError, litellm.ContentPolicyViolationError
    if status in (400, 422) and not isinstance(error, for_its_text):
        return _Refused(message)
    return BackboneFailed(message)


def _retry_after(error: Exception) -> float:
    """The seconds that the service asked to be left alone for, or 0."""
    headers = httpx.Headers(getattr(error, "litellm_response_headers", None))
    try:
        return Retry().parse_retry_after(headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


@cache
def _litellm() -> Any:
    # Left to itself, LiteLLM fetches from the web and loads .env as it is imported.
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    import litellm

    litellm.suppress_debug_info = True  # or it prints to stdout, into the middle of --json
    return litellm
