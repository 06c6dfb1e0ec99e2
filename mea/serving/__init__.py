"""Answering over HTTP: the API, its login and its queue."""
