"""Downloading one file: checked, tried again if the connection drops, and open to a class."""

import time
from pathlib import Path
from typing import Any

PAUSES = (1, 3)
"""The seconds to wait before each further try."""
TIMEOUT = 30
"""The seconds of silence after which a connection counts as dropped."""


def retrieve(url: str, sha256: str, path: Path) -> None:
    import pooch
    from requests import exceptions

    def download(url: str, draft: str, owner: Any) -> None:
        Path(draft).unlink()  # pooch made it private. Made anew, it gets its mode from the umask.
        pooch.HTTPDownloader(progressbar=True, timeout=TIMEOUT)(url, draft, owner)

    for pause in [*PAUSES, None]:
        try:
            pooch.retrieve(url, sha256, path.name, path.parent, downloader=download)
            return
        except (exceptions.ConnectionError, exceptions.ChunkedEncodingError, exceptions.Timeout):
            if pause is None:
                raise
            time.sleep(pause)
