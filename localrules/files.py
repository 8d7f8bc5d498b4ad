"""Files that ship with the package, and writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PACKAGE = Path(__file__).parent


def bundled(folder: str) -> Path:
    """Inside the package once installed, and beside it in a clone."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is complete."""
    draft = draft_for(path)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path) -> None:
    """Fail now, before the work, if `replacing(path)` would fail after it."""
    try:
        if path.is_dir():
            raise IsADirectoryError("it is a folder")
        draft = draft_for(path)
        draft.touch()
        draft.unlink()
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror or error}.") from error


def draft_for(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{os.urandom(16).hex()}.part")
