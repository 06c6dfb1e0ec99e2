"""Files and folders that only their owner can read, since what MEA writes holds rows."""

import os
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

_FILE, _FOLDER = 0o600, 0o700


def open_private(path: str | os.PathLike[str], mode: str = "w", **options: Any) -> IO[Any]:
    """`open`, for writing or appending. A file that was there already becomes private too."""

    def opener(name: str, flags: int) -> int:
        descriptor = os.open(name, flags, _FILE)
        make_private(name)
        return descriptor

    return open(path, mode, opener=opener, **options)


def write_private(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Text is written as UTF-8."""
    with open_private(path, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)


def private_folder(path: str | os.PathLike[str]) -> Path:
    """Make a folder that is MEA's own, which also hides whatever a library writes into it.

    Not for the folder that merely holds a file which the user named: that one may be shared.
    """
    folder = Path(path)
    folder.mkdir(_FOLDER, parents=True, exist_ok=True)
    make_private(folder)
    return folder


def make_private(path: str | os.PathLike[str]) -> None:
    """Take away others' access to a file or folder, if it is there.

    A device such as /dev/stdout stays as it is. So does a file that is somebody else's, or on a
    disk that has no permissions, since only its owner could choose who reads it.
    """
    path = Path(path)
    if path.is_file() or path.is_dir():
        with suppress(PermissionError):
            path.chmod(path.stat().st_mode & _FOLDER)
