"""Data sets, from files as users have them."""

import gzip
import hashlib
import http.server
import io
import os
import pickle
import re
import struct
import tarfile
import threading
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from localrules import datasets
from localrules.datasets import DamagedFile, cifar, downloading, idx
from localrules.datasets.catalogue import IDX_NAMES, SOURCES

RNG = np.random.default_rng(0)
IMAGES, LABELS = RNG.integers(256, size=(5, 4, 4), dtype="u1"), np.arange(5, dtype="u1")
PLANES = RNG.integers(256, size=(10, 3072), dtype="u1")


def idx_bytes(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


CONTENTS = dict(zip(IDX_NAMES, map(idx_bytes, [IMAGES, LABELS] * 2), strict=True))


@pytest.fixture(autouse=True)
def tiny_sets(monkeypatch):
    """The catalogue describes these small files, in place of the real ones."""
    sums = tuple(hashlib.sha256(content).hexdigest() for content in CONTENTS.values())
    monkeypatch.setitem(SOURCES, "mnist", SOURCES["mnist"]._replace(contents=sums))
    monkeypatch.setattr(cifar, "IMAGES", 10)
    monkeypatch.setattr(downloading, "PAUSES", (0, 0))


def write_idx(folder, rename=lambda name: name + ".gz", pack=gzip.compress):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in CONTENTS.items():
        (folder / rename(name)).write_bytes(pack(content))


def assert_loads(root, **options):
    data = datasets.load("mnist", root, **options)
    np.testing.assert_array_equal(data.x_test, IMAGES.reshape(5, 16) / np.float32(255))
    assert (data.y_train.tolist(), data.shape) == ([0, 1, 2, 3, 4], (4, 4, 1))


@pytest.mark.parametrize("name, rows", [("mnist-sample", 400), ("fashion-mnist-sample", 500)])
def test_a_sample_is_balanced_shuffled_and_split(name, rows):
    data = datasets.load(name)
    assert np.bincount(data.y_train).tolist() == [rows] * 10
    assert np.bincount(data.y_test).tolist() == [100] * 10
    assert len(set(data.y_train[:64])) == 10
    assert (data.x_train.dtype, data.x_train.min(), data.x_train.max()) == ("float32", 0, 1)
    assert not set(map(bytes, data.x_train)) & set(map(bytes, data.x_test))


def test_validation_rows_come_from_the_training_rows(digits):
    split = digits.validation(0.25)
    assert len(split.x_test) == 1000
    assert sorted(map(bytes, [*split.x_train, *split.x_test])) == sorted(map(bytes, digits.x_train))


@pytest.mark.parametrize("folder", ["mnist", "MNIST/raw", "."])
@pytest.mark.parametrize("pack", [gzip.compress, bytes])
@pytest.mark.parametrize("rename", [str, "{}.gz".format, lambda name: name.replace("-idx", ".idx")])
def test_idx_files_load_however_they_were_saved(tmp_path, folder, pack, rename):
    write_idx(tmp_path / folder, rename, pack)
    assert_loads(tmp_path)


def test_the_environment_names_the_default_folder(tmp_path, monkeypatch):
    write_idx(tmp_path / "mnist")
    monkeypatch.setenv("LOCALRULES_DATA", str(tmp_path))
    assert_loads(None)


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><title>403</title>", "HTML page"),
        (gzip.compress(idx_bytes(IMAGES))[:40], "cut short"),
        (idx_bytes(IMAGES)[:40], "cut short"),
        (struct.pack(">HBB3I", 0, 8, 3, *[2**31] * 3), "header promises"),
        (idx_bytes(LABELS), "not images"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause_and_cure(tmp_path, content, cause):
    write_idx(tmp_path)
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(content)
    with pytest.raises(DamagedFile, match=f"train-images-idx3-ubyte.gz.*{cause}.*localrules fetch"):
        datasets.load("mnist", tmp_path)


def test_fashion_is_not_taken_for_mnist(tmp_path, monkeypatch):
    write_idx(tmp_path)
    sums = SOURCES["mnist"].contents
    monkeypatch.setitem(SOURCES, "fashion-mnist", SOURCES["fashion-mnist"]._replace(contents=sums))
    with pytest.raises(DamagedFile, match="holds Fashion-MNIST, not MNIST"):
        datasets.load("mnist", tmp_path)


def test_a_look_alike_is_refused_under_the_name_and_can_be_read_as_itself(tmp_path):
    write_idx(tmp_path)
    path = tmp_path / "t10k-images-idx3-ubyte.gz"
    path.write_bytes(gzip.compress(idx_bytes(255 - IMAGES)))
    with pytest.raises(DamagedFile, match=r"t10k-images.*not MNIST's own.*read_idx"):
        datasets.load("mnist", tmp_path)
    np.testing.assert_array_equal(datasets.read_idx(path), 255 - IMAGES)


@pytest.mark.parametrize("name", SOURCES)
def test_a_missing_set_says_how_to_get_it(tmp_path, name):
    with pytest.raises(FileNotFoundError, match=f"localrules fetch {name}"):
        datasets.load(name, tmp_path)


def parse_cifar(content, path=Path("data_batch_1")):
    return cifar.parse(io.BytesIO(content), path)


def cifar_batch(layout):
    if layout == "bin":
        return b"".join(bytes([label]) + row.tobytes() for label, row in enumerate(PLANES))
    return pickle.dumps({"data": PLANES, "labels": [*range(10)]}, protocol=4)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("layout", ["bin", "py"])
def test_cifar_loads_in_both_layouts(tmp_path, layout, packed):
    folder = tmp_path / f"cifar-10-batches-{layout}"
    folder.mkdir()
    for batch in cifar.BATCHES:
        (folder / (batch + ".bin" * (layout == "bin"))).write_bytes(cifar_batch(layout))
    root = tmp_path / "packed" if packed else tmp_path
    if packed:
        root.mkdir()
        name = f"cifar-10-{'binary' if layout == 'bin' else 'python'}.tar.gz"
        with tarfile.open(root / name, "w:gz") as archive:
            archive.add(folder, folder.name)
    data = datasets.load("cifar10", root)
    assert (data.y_train.tolist(), data.shape) == ([*range(10)] * 5, (32, 32, 3))
    np.testing.assert_allclose(255 * data.x_test[1, 1::3], PLANES[1, 1024:2048], rtol=1e-6)


def test_cifar_reads_python_2_pickles():
    """As published: the pixels are a Python 2 string, opcode T."""
    content = pickle.dumps({"data": PLANES[:2], "labels": [3, 4]}, protocol=3)
    content = content.replace(b"B" + struct.pack("<I", 6144), b"T" + struct.pack("<I", 6144))
    images, _ = parse_cifar(content)
    np.testing.assert_array_equal(images.transpose(0, 3, 1, 2).reshape(2, -1), PLANES[:2])


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_cifar_reads_batches_that_python_3_saved_again(protocol):
    images, labels = parse_cifar(pickle.dumps({b"data": PLANES[:2], b"labels": [3, 4]}, protocol))
    assert (images[1, 0, 0].tolist(), labels.tolist()) == (PLANES[1, ::1024].tolist(), [3, 4])


def test_half_a_cifar_batch_is_noticed_even_if_it_ends_on_a_whole_image(tmp_path):
    for batch in cifar.BATCHES:
        (tmp_path / f"{batch}.bin").write_bytes(cifar_batch("bin"))
    (tmp_path / "data_batch_3.bin").write_bytes(cifar_batch("bin")[:3073])
    with pytest.raises(DamagedFile, match=r"data_batch_3\.bin: it is cut short"):
        datasets.load("cifar10", tmp_path)


@pytest.mark.parametrize("content", [cifar_batch("bin") * 2, cifar_batch("bin")[:3073] * 10])
def test_other_images_in_cifars_layout_are_refused(tmp_path, content):
    for batch in cifar.BATCHES:
        (tmp_path / f"{batch}.bin").write_bytes(content)
    with pytest.raises(DamagedFile, match="not CIFAR-10's"):
        datasets.load("cifar10", tmp_path)


def test_a_pickle_runs_no_code(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(DamagedFile, match="asks to run"):
        parse_cifar(pickle.dumps(MakesFolder()))
    assert not (tmp_path / "made").exists()


@settings(max_examples=300)
@given(
    case=st.sampled_from(
        [
            (idx.parse, idx_bytes(IMAGES)),
            (parse_cifar, cifar_batch("py")),
            (parse_cifar, cifar_batch("bin")),
        ]
    ),
    start=st.integers(0, 200),
    length=st.integers(0, 8),
    junk=st.binary(max_size=8),
)
def test_a_corrupt_file_gives_arrays_or_our_own_error(case, start, length, junk):
    parse, content = case
    try:
        result = parse(
            content[:start] + junk + content[start + length :],
            Path("file.bin" if content[0] == 3 else "file"),
        )
    except DamagedFile as error:
        assert "Cannot use file" in str(error)
    else:
        assert result[0].size


@pytest.fixture
def mirrors(tmp_path, monkeypatch):
    """MNIST's mirrors become folders of a server on loopback. Two fail once for each file."""
    write_idx(tmp_path / "site/right")
    write_idx(tmp_path / "site/wrong", pack=lambda content: b"<html>")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *args):
            pass

        def do_GET(self):
            first = self.path not in requests
            requests.append(self.path)
            if first and "dropping" in self.path:
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 99\r\n\r\nhalf")
            elif first and "silent" in self.path:
                self.rfile.read(1)  # Until the client gives up.
            else:
                self.path = re.sub("dropping|silent", "right", self.path)
                super().do_GET()

    handler = partial(Handler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        files = (tmp_path / "site/right").iterdir()
        sums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

        def use(*names):
            urls = [f"http://127.0.0.1:{server.server_port}/{name}/" for name in names]
            monkeypatch.setitem(
                SOURCES, "mnist", SOURCES["mnist"]._replace(mirrors=urls, files=sums)
            )
            return requests

        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield use
        server.shutdown()


def test_a_download_happens_only_on_request_and_tries_each_mirror(mirrors, tmp_path):
    requests = mirrors("absent", "wrong", "right")
    with pytest.raises(FileNotFoundError):
        datasets.load("mnist", tmp_path / "cache")
    assert not requests
    assert_loads(tmp_path / "cache", download=True)
    datasets.fetch("mnist", tmp_path / "cache")
    assert len(requests) == 12


@pytest.mark.parametrize("mirror", ["dropping", "silent"])
def test_a_dropped_or_silent_connection_is_tried_again(mirror, mirrors, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "TIMEOUT", 0.3)
    requests = mirrors(mirror)
    assert_loads(tmp_path / "cache", download=True)
    assert len(requests) >= 8


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_downloads_get_their_mode_from_the_umask(umask, mirrors, tmp_path):
    mirrors("right")
    before = os.umask(umask)
    try:
        folder = datasets.fetch("mnist", tmp_path / "cache")
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o666 & ~umask}


def test_an_interrupted_download_leaves_nothing(mirrors, tmp_path, monkeypatch):
    def half(self, url, file, pooch):
        Path(file).write_bytes(b"half")
        raise KeyboardInterrupt

    mirrors("right")
    monkeypatch.setattr("pooch.HTTPDownloader.__call__", half)
    with pytest.raises(KeyboardInterrupt):
        datasets.fetch("mnist", tmp_path / "cache")
    assert not list((tmp_path / "cache/mnist").iterdir())


def test_a_failed_download_leaves_nothing(mirrors, tmp_path):
    mirrors("absent", "wrong")
    with pytest.raises(OSError, match=r"(?s)Could not download.*404.*SHA256"):
        datasets.fetch("mnist", tmp_path / "cache")
    assert not list((tmp_path / "cache/mnist").iterdir())
