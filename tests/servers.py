"""Programs that a test starts on loopback, and stops again."""

import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import uvicorn


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def serving(command, health_url, **options):
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, **options)
        try:
            deadline = time.monotonic() + 180
            while not _is_up(health_url):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise AssertionError(f"{command[0]} did not start:\n{log.read().decode()}")
                time.sleep(0.2)
            yield process
        finally:
            process.terminate()
            process.wait(30)


@contextmanager
def in_thread(app):
    """A real server that costs no imports. Only the latest app's chat page works."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def _is_up(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
