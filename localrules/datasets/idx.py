"""The IDX files of MNIST and Fashion-MNIST."""

import gzip
import hashlib
import math
import struct
import zlib
from pathlib import Path

import numpy as np

from localrules.datasets.catalogue import IDX_NAMES, SOURCES
from localrules.datasets.files import DamagedFile, read_whole

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def locate(folder: Path) -> list[Path] | None:
    """The four files, under their own names or 7-Zip's, with or without .gz."""
    found = []
    for name in IDX_NAMES:
        names = [stem + end for stem in (name, name.replace("-idx", ".idx")) for end in ("", ".gz")]
        found += [folder / n for n in names if (folder / n).is_file()][:1]
    return found if len(found) == len(IDX_NAMES) else None


def read(paths: list[Path], name: str) -> list[np.ndarray]:
    """Training images and labels, then test images and labels."""
    arrays = []
    for i, path in enumerate(paths):
        content = decompressed(path)
        digest = hashlib.sha256(content).hexdigest()
        for other, source in SOURCES.items():
            if other != name and digest in source.contents:
                raise DamagedFile(path, f"it holds {source.title}, not {SOURCES[name].title}")
        arrays.append(parse(content, path))
        if arrays[i].ndim != (1 if i % 2 else 3) or len(arrays[i]) != len(arrays[i - i % 2]):
            wanted = f"{len(arrays[i - 1])} labels" if i % 2 else "images"
            raise DamagedFile(path, f"it holds an array of shape {arrays[i].shape}, not {wanted}")
        if digest != SOURCES[name].contents[i]:
            raise DamagedFile(
                path,
                f"it is not {SOURCES[name].title}'s own, by its checksum. If it is a look-alike "
                "such as KMNIST, read it with datasets.read_idx and datasets.from_arrays",
            )
    return [array if i % 2 else array[..., None] for i, array in enumerate(arrays)]


def decompressed(path: Path) -> bytes:
    """The file's content. Its first bytes say whether it is compressed, as its name may not."""
    with path.open("rb") as file:
        compressed = file.peek(2)[:2] == b"\x1f\x8b"
        try:
            return read_whole(gzip.GzipFile(fileobj=file) if compressed else file, path)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise DamagedFile(path, f"it is cut short or corrupt ({error})") from error


def parse(content: bytes, path: Path) -> np.ndarray:
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in TYPES or content[3] > 4:
        raise DamagedFile(path, "it does not start as an IDX file does")
    dtype, start = np.dtype(TYPES[content[2]]), 4 + 4 * content[3]
    if len(content) < start:
        raise DamagedFile(path, "it is cut short inside its header")
    shape = struct.unpack_from(f">{content[3]}I", content, 4)
    size, held = math.prod(shape) * dtype.itemsize, len(content) - start
    if size != held or not size:
        cause = "it is cut short" if held < size else "it is corrupt"
        raise DamagedFile(path, f"{cause}: its header promises {size:,} bytes, and {held:,} follow")
    return np.frombuffer(content, dtype, offset=start).reshape(shape)
