"""The file: an .npz archive with no pickle.

Its entry "format" is the version. Each array is an entry named after its place in the rule, such
as "net.layers.0.weight". The entry "graph" is JSON that describes everything else. Loading runs
no code from the file and imports nothing: it makes only the kinds of object in `kinds`.
"""

import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from localrules.files import replacing
from localrules.rules import Rule
from localrules.saving import format1
from localrules.saving.graph import Reader, Refusal, Writer

FORMAT = 2
DAMAGE = (ValueError, LookupError, TypeError, OSError, EOFError, RuntimeError, MemoryError)


def save(rule: Rule, path: str | os.PathLike[str]) -> None:
    """Write `rule` to exactly `path`. A file that is there is replaced only by a complete one."""
    if not isinstance(rule, Rule):
        raise TypeError(f"save takes the rule and then the path, not {type(rule).__name__} first.")
    writer = Writer(rule)
    graph = np.frombuffer(json.dumps(writer.graph).encode(), np.uint8)
    entries: dict[str, Any] = {"format": FORMAT, "graph": graph, **writer.arrays}
    with replacing(Path(path).expanduser()) as file:
        np.savez_compressed(file, **entries)


def load(path: str | os.PathLike[str]) -> Rule:
    """The rule that `save` wrote, on the CPU. Define a class of your own before you load it."""
    with Path(path).expanduser().open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                return read(archive)
        except Refusal as error:
            raise ValueError(f"Cannot load {path}: {error}.") from None
        except (*DAMAGE, zipfile.BadZipFile, zlib.error) as error:
            raise ValueError(
                f"Cannot load {path}: it is damaged, or localrules.save did not write it ({error})."
            ) from error


def read(archive: Any) -> Rule:
    version = int(archive["format"])
    if version > FORMAT:
        raise Refusal(f"it has format {version}, not {FORMAT}. Upgrade localrules")
    graph = json.loads(archive["graph"].tobytes())
    rule = format1.read(graph, archive) if version == 1 else Reader(archive).read(graph)
    if not isinstance(rule, Rule):
        raise ValueError("it holds no rule")
    return rule
