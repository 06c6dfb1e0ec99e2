"""Ask a model about its decisions from Python, and save an answer for an auditor.

python examples/script.py
"""

import asyncio

from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier

import mea

wine = load_wine(as_frame=True)
model = RandomForestClassifier(30, random_state=0).fit(wine.data, wine.target)
classes = ["Barolo", "Grignolino", "Barbera"]
# Leave out llm to have a small local language model plan the work.
agent = mea.Agent(model, wine.frame, target="target", class_names=classes, llm="none")

chat = agent.conversation()
why = chat.ask("Why is row 12 a Barolo?")
print(why.text)
print(chat.ask("And if its proline were 500?").text)


async def watch() -> None:
    async for event in chat.stream("Why row 100?"):
        if isinstance(event, mea.Answer):
            print("Verdict:", event.findings[0].check.verdict)
        elif not event.done:
            print("Step:", event.name)


asyncio.run(watch())

mea.save_answer(agent, why, "row-12.html")
print("Differences:", mea.repeat_check(agent, "row-12.html").differences)
