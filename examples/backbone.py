"""Give the agents a language model of your own, such as one behind your company's gateway.

This one speaks to llama.cpp's server, and any other client would take the place of httpx.

llama-server -m model.gguf --port 8080
python examples/backbone.py http://127.0.0.1:8080/v1
"""

import json
import sys

import httpx

import mea
from mea.demos import loans


class Gateway(mea.Backbone):
    name = "our gateway"
    # A capable model can leave this out. It then also reads questions and writes stories.
    writes = False

    def __init__(self, url):
        self.url = url

    def reply(self, prompt, seconds, progress):
        body = {
            "messages": [
                {"role": "system", "content": prompt.system},
                {"role": "user", "content": prompt.user},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "schema": prompt.schema},
            },
            "temperature": 0,
        }
        try:
            response = httpx.post(f"{self.url}/chat/completions", json=body, timeout=seconds)
        except httpx.TimeoutException:
            raise mea.BackboneFailed("it took too long") from None
        return json.loads(response.raise_for_status().json()["choices"][0]["message"]["content"])


agent = mea.Agent(**loans(), llm=Gateway(sys.argv[1]), strategy="tools")
answer = agent.explain("most_responsible", rows=[12])
print(answer)
