"""A FastAPI app with a login of its own, the chat at /explain, and a second model's API.

    PASSWORD=choose-one uvicorn examples.host:app

Open http://127.0.0.1:8000, and log in under any name. Each name has its own chats.
"""

import os
import secrets
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import mea

PASSWORD = os.environ["PASSWORD"]
app = FastAPI()


def current_user(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]) -> str:
    """Stands for the login that your app has already."""
    if not secrets.compare_digest(given.password.encode(), PASSWORD.encode()):
        raise HTTPException(401, headers={"WWW-Authenticate": "Basic"})
    return given.username


@app.get("/", dependencies=[Depends(current_user)])
def home() -> HTMLResponse:
    return HTMLResponse('<h1>The cellar</h1><a href="/explain/">Ask the model</a>')


def agent_for(model) -> mea.Agent:
    wine = load_wine(as_frame=True)
    model.fit(wine.data, wine.target)
    classes = ["Barolo", "Grignolino", "Barbera"]
    return mea.Agent(model, wine.frame, target="target", class_names=classes, llm="none")


forest = agent_for(RandomForestClassifier(30, random_state=0))
tree = agent_for(DecisionTreeClassifier(random_state=0))
mea.mount(app, forest, path="/explain", user=current_user)
mea.mount(app, tree, path="/tree", user=current_user, chat=False)
