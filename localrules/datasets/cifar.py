"""CIFAR-10, in its binary or its Python layout, packed or unpacked."""

import gzip
import io
import pickle
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from localrules.datasets.files import DamagedFile, check_start, read_whole

BATCHES = [*(f"data_batch_{i}" for i in range(1, 6)), "test_batch"]
PIXELS = 3 * 32 * 32
IMAGES = 10_000


def locate(folder: Path) -> list[Path] | None:
    """The six batch files, or the archive that holds them."""
    for layout, end in [("cifar-10-batches-bin", ".bin"), ("cifar-10-batches-py", "")]:
        for parent in (folder / layout, folder):
            paths = [parent / (batch + end) for batch in BATCHES]
            if all(path.is_file() for path in paths):
                return paths
    archives = [folder / f"cifar-10-{layout}.tar.gz" for layout in ("binary", "python")]
    return [path for path in archives if path.is_file()][:1] or None


def read(paths: list[Path], name: str) -> list[np.ndarray]:
    """Training images and labels, then test images and labels."""
    if len(paths) == 1:
        batches = unpack(paths[0])
    else:
        batches = []
        for path in paths:
            with path.open("rb") as file:
                batches.append(parse(file, path))
    images, labels = zip(*batches, strict=True)
    for i, batch in enumerate(labels):
        if len(batch) != IMAGES:
            problem = "it is cut short" if len(batch) < IMAGES else "it is not CIFAR-10's"
            cause = f"{problem}: {BATCHES[i]} has {len(batch):,} images, not {IMAGES:,}"
            raise DamagedFile(paths[i % len(paths)], cause)
    y_train, y_test = np.concatenate(labels[:5]), labels[5]
    for path, y in (paths[0], y_train), (paths[-1], y_test):
        if (np.bincount(y, minlength=10) != len(y) // 10).any():
            raise DamagedFile(path, "it is not CIFAR-10's, whose ten classes are equally common")
    return [np.concatenate(images[:5]), y_train, images[5], y_test]


def unpack(path: Path) -> list[tuple[np.ndarray, np.ndarray]]:
    with path.open("rb") as file:
        check_start(file.read(100), path)
    batches = {}
    try:
        with tarfile.open(path) as archive:
            for member in archive:
                name = PurePosixPath(member.name)
                if (
                    name.stem in BATCHES
                    and member.isfile()
                    and (inner := archive.extractfile(member))
                ):
                    batches[name.stem] = parse(inner, path / name.name)
    except (tarfile.TarError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DamagedFile(path, "it is cut short, or is not a tar archive") from error
    if missing := [batch for batch in BATCHES if batch not in batches]:
        raise DamagedFile(path, f"it lacks {missing[0]}")
    return [batches[batch] for batch in BATCHES]


def parse(file: IO[bytes], path: Path) -> tuple[np.ndarray, np.ndarray]:
    """One batch: its images, channels last, and its labels."""
    content = read_whole(file, path)
    if path.suffix == ".bin":
        if len(content) % (PIXELS + 1):
            raise DamagedFile(path, "it is cut short in the middle of an image")
        records = np.frombuffer(content, np.uint8).reshape(-1, PIXELS + 1)
        planes, labels = records[:, 1:], records[:, 0]
    else:
        try:
            loaded = ArraysOnly(io.BytesIO(content), encoding="latin1").load()
            batch = {as_bytes(key): value for key, value in loaded.items()}
            planes = np.frombuffer(batch[b"data"].content, np.uint8).reshape(-1, PIXELS)
            labels = np.frombuffer(bytes(list(batch[b"labels"])), np.uint8).reshape(len(planes))
        except Exception as error:  # A broken pickle can raise anything.
            raise DamagedFile(path, f"it is cut short, or is not a batch ({error})") from error
    if not len(labels) or labels.max() > 9:
        raise DamagedFile(path, "it is corrupt: its labels are not 0 to 9")
    return planes.reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1), labels


def as_bytes(text: Any, encoding: str = "") -> Any:
    return text.encode("latin1") if isinstance(text, str) else text


class Pickled:
    """Stands in for NumPy's array constructors, and keeps only the bytes that they are given."""

    def __init__(self, content: Any = None, *rest: object) -> None:
        self.content = content

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.content = as_bytes(state[-1])


class ArraysOnly(pickle._Unpickler):
    """Runs nothing that a pickle names. Python's own unpickler, unlike the faster one in C,
    allocates nothing on the word of a length or an index in the file."""

    def find_class(self, module: str, name: str) -> Any:
        constructors = "_reconstruct", "_frombuffer", "ndarray", "dtype"
        if module.split(".")[0] == "numpy" and name in constructors:
            return Pickled
        if (module, name) == ("_codecs", "encode"):
            return as_bytes
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
