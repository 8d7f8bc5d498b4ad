"""What the readers of data files share."""

from io import BufferedIOBase
from itertools import islice
from pathlib import Path
from typing import IO

LARGEST_MIB = 256
"""Once decompressed. The largest real file holds 45."""


class DamagedFile(ValueError):
    """A data file is not what its name says."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        path, cause = self.args
        return f"Cannot use {path}: {cause}. Move it away, and run `localrules fetch` for this set."


def read_whole(file: IO[bytes] | BufferedIOBase, path: Path) -> bytes:
    """All of `file`, unless it is too large, or is what a failed download leaves."""
    content = b"".join(islice(iter(lambda: file.read(2**20), b""), LARGEST_MIB + 1))
    if len(content) > LARGEST_MIB * 2**20:
        raise DamagedFile(path, f"it is larger than the limit of {LARGEST_MIB} MiB")
    return check_start(content, path)


def check_start(content: bytes, path: Path) -> bytes:
    if not content:
        raise DamagedFile(path, "it is empty")
    if content[:100].lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise DamagedFile(path, "it is an HTML page, probably a server's error message")
    return content
