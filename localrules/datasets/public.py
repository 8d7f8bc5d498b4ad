"""Load the bundled samples and the public data sets, and download the latter on request."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from localrules.checks import known
from localrules.datasets.catalogue import NAMES, SAMPLES, SOURCES
from localrules.datasets.dataset import Dataset, from_arrays
from localrules.datasets.downloading import retrieve
from localrules.files import bundled

BUNDLED = bundled("data")


def load(name: str, root: str | os.PathLike[str] | None = None, download: bool = False) -> Dataset:
    """A data set by name, as flat float32 rows from 0 to 1, with class numbers.

    The samples are bundled. The others are read from `root`, by default $LOCALRULES_DATA or else
    the user's cache, and are downloaded only with `download=True`.
    """
    if known("data set", name, NAMES) in SAMPLES:
        with np.load(BUNDLED / f"{name}.npz") as sample:
            arrays = [sample[key] for key in ("x_train", "y_train", "x_test", "y_test")]
    else:
        arrays = read(name, data_root(root), download)
    x_train, x_test = (np.divide(x, 255, dtype="float32", order="C") for x in arrays[::2])
    y_train, y_test = (y.astype(np.int64) for y in arrays[1::2])
    return replace(from_arrays(x_train, y_train, x_test, y_test, scale=False), name=name)


def read(name: str, root: Path, download: bool) -> list[np.ndarray]:
    from localrules.datasets import cifar, idx  # With tarfile and hashlib, slow to import.

    source, reader = SOURCES[name], cifar if name == "cifar10" else idx
    for folder in (root / name, root / source.folder / "raw", root / "raw", root):
        if paths := reader.locate(folder):
            return list(reader.read(paths, name))
    if download:
        download_missing(name, root / name)
        return read(name, root, download=False)
    sample = f", or use the bundled '{name}-sample'" if f"{name}-sample" in SAMPLES else ""
    raise FileNotFoundError(
        f"{source.title} is not in {root / name}, or not all of it. To download it, run "
        f"`localrules fetch {name}` or pass download=True. If you have a copy, point root= or "
        f"LOCALRULES_DATA at its folder{sample}."
    )


def read_idx(path: str | os.PathLike[str]) -> np.ndarray:
    """The array in any IDX file, compressed or not, such as one of KMNIST's or EMNIST's."""
    from localrules.datasets import idx

    file = Path(path).expanduser()
    array = idx.parse(idx.decompressed(file), file)
    return array.astype(array.dtype.newbyteorder("="))


def data_root(root: str | os.PathLike[str] | None) -> Path:
    if root := root or os.environ.get("LOCALRULES_DATA"):
        return Path(root).expanduser()
    import pooch

    return Path(pooch.os_cache("localrules"))


def fetch(name: str, root: str | os.PathLike[str] | None = None) -> Path:
    """Download what is missing of a data set, check that it all reads, and say where it is."""
    if known("data set", name, NAMES) in SAMPLES:
        return BUNDLED
    download_missing(name, data_root(root) / name)
    read(name, data_root(root), download=False)
    return data_root(root) / name


def download_missing(name: str, folder: Path) -> None:
    """pooch names a file only once its checksum is right. Files already there are left alone."""
    source = SOURCES[name]
    for file, sha256 in source.files.items():
        failures = []
        for mirror in source.mirrors:
            if not (folder / file).exists():
                try:
                    retrieve(mirror + file, sha256, folder / file)
                except (OSError, ValueError) as error:
                    failures.append(f"\n  {mirror}: {error}")
        if not (folder / file).exists():
            raise OSError(
                f"Could not download {file}. Check the connection, or put the file in {folder} "
                f"by hand.{''.join(failures)}"
            )
