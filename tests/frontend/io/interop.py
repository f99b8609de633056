"""Files and text, against NumPy, ml_dtypes and the safetensors package: python interop.py PATH_TO_DRIVER"""

import io
import itertools
import math
import os
import subprocess
import sys
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy
import scipy.sparse
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]

CODES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
DTYPES: list[np.dtype[Any]] = [*map(np.dtype, CODES), np.dtype(ml_dtypes.bfloat16)]
DRIVER = Path(sys.argv[1]).resolve()
rng = np.random.default_rng(0)


def ask(*words: object) -> str:
    """The driver's warnings, and then its answer."""
    line = " ".join(str(int(word) if isinstance(word, bool) else word) for word in words)
    done = subprocess.run([DRIVER], input=line.encode(), capture_output=True, check=True)
    return done.stderr.decode() + done.stdout.decode()[:-1]


def copy(source: str, target: str, mapped: bool = False, compressed: bool = False) -> None:
    error = ask("copy", source, target, mapped, compressed)
    assert not error, error


def random_array(dtype: np.dtype[Any], shape: tuple[int, ...]) -> Array:
    """Of random bits."""
    highest = 1 if dtype.kind == "b" else 255
    return rng.integers(0, highest, math.prod(shape) * dtype.itemsize, np.uint8, True).view(dtype).reshape(shape)


def samples(dtypes: list[np.dtype[Any]]) -> Arrays:
    arrays = {f"{dtype.name}{shape}": random_array(dtype, shape) for dtype in dtypes for shape in [(), (0, 2), (3, 5)]}
    names = ["", "a/b", "../up", "/root", 'quote"\\\n', "gewicht.äß漢", "twice.npy"]
    return arrays | {name: np.arange(3) for name in names} | {"long": rng.integers(0, 9, 100_000)}


def check_same(actual: Arrays, expected: Arrays) -> None:
    assert actual.keys() == expected.keys(), actual.keys() ^ expected.keys()
    for name, x in expected.items():
        dtype = x.dtype.newbyteorder("=")
        # NumPy reads bfloat16 as two raw bytes.
        assert actual[name].dtype in (dtype, np.dtype("V2") if dtype.name == "bfloat16" else dtype), name
        assert actual[name].shape == x.shape, name
        assert actual[name].tobytes() == (x if x.dtype.isnative else x.byteswap()).tobytes(), name


def load_npz(path: str) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        assert archive.testzip() is None
    with np.load(path) as contents:
        return {name: contents[name + ".npy"] for name in contents.files}


def check_npy() -> None:
    for dtype in DTYPES[-6:]:
        np.save("in.npy", random_array(dtype, (3, 5)))
        for mapped in (False, True):
            copy("in.npy", "out.npy", mapped)
            assert Path("out.npy").read_bytes() == Path("in.npy").read_bytes(), dtype


def check_npz() -> None:
    arrays = samples(DTYPES) | {code: random_array(np.dtype(code), (4,)) for code in (">f2", ">i4", ">c8", ">c16")}
    arrays["columns"] = np.asfortranarray(np.arange(6).reshape(2, 3))
    for save, mapped in itertools.product((np.savez, np.savez_compressed), (False, True)):
        save("in.npz", allow_pickle=False, **arrays)
        copy("in.npz", "out.npz", mapped, compressed=mapped)
        check_same(load_npz("out.npz"), arrays)
    np.savez("in.npz")
    copy("in.npz", "out.npz")
    assert load_npz("out.npz") == {}


class Unseekable(io.BytesIO):
    def seek(self, offset: int, whence: int = 0, /) -> int:
        raise OSError


def check_other_archives() -> None:
    """Sizes that follow the data, a comment, a folder, and more members than fit in 16 bits."""
    np.save("in.npy", np.arange(3))
    stream = Unseekable()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"made in one pass"
        archive.writestr("folder/", b"")
        archive.write("in.npy", "folder/a.npy")
    Path("in.npz").write_bytes(stream.getvalue())
    copy("in.npz", "out.npz")
    check_same(load_npz("out.npz"), {"folder/a": np.arange(3)})

    contents = Path("in.npy").read_bytes()
    with zipfile.ZipFile("in.npz", "w") as archive:
        for number in range(2**16 + 1):
            archive.writestr(zipfile.ZipInfo(f"{number}.npy"), contents)
    copy("in.npz", "out.npz")
    with np.load("out.npz") as arrays:
        assert len(arrays) == 2**16 + 1 and arrays["65536"].tolist() == [0, 1, 2]


def check_safetensors() -> None:
    arrays = samples([dtype for dtype in DTYPES if dtype.name != "complex128"])
    safetensors.numpy.save_file(arrays, "in.safetensors", {"format": "np"})
    for mapped in (False, True):
        copy("in.safetensors", "out.npz", mapped)
        check_same(load_npz("out.npz"), arrays)
        copy("out.npz", "out.safetensors", mapped)
        with safetensors.safe_open("out.safetensors", "np") as file:  # type: ignore[no-untyped-call, unused-ignore]
            check_same({name: file.get_tensor(name) for name in file.offset_keys()}, arrays)


def check_metadata() -> None:
    metadata = {"format": "np", 'quote"\n': "äß漢"}
    safetensors.numpy.save_file({"x": np.arange(3)}, "in.safetensors", metadata)
    copy("in.safetensors", "out.safetensors")
    with safetensors.safe_open("out.safetensors", "np") as file:  # type: ignore[no-untyped-call, unused-ignore]
        assert file.metadata() == metadata


def check_float8() -> None:
    names = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu"]
    arrays = {name: np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name)) for name in names}
    arrays["long"] = random_array(np.dtype(ml_dtypes.float8_e5m2), (3, 100_000))
    safetensors.numpy.save_file(arrays, "in.safetensors")
    for mapped in (False, True):
        copy("in.safetensors", "out.npz", mapped)
        loaded = load_npz("out.npz")
        for name, x in arrays.items():
            np.testing.assert_array_equal(loaded[name], x.astype(np.float32), name, strict=True)
            assert (np.signbit(loaded[name]) == np.signbit(x.astype(np.float32)))[~np.isnan(loaded[name])].all(), name


def check_other_entries() -> None:
    matrix = scipy.sparse.csr_array(np.eye(3))
    scipy.sparse.save_npz("in.npz", matrix)
    assert "warning: load_all: of 'in.npz' it leaves out \"format\", since" in ask("copy", "in.npz", "out.npz")
    loaded = load_npz("out.npz")
    assert "format" not in loaded and loaded["indptr"].tolist() == matrix.indptr.tolist()

    fields = np.dtype([("a]'\"", "<f4"), ("b", "<i2", (2,))])
    others: Arrays = {
        "dates": np.zeros(1, "M8[s]"),
        "labels": np.array([["a", "bc"]]),
        "objects": np.array([None]),
        "records": np.zeros(4, fields),
    }
    np.savez("in.npz", allow_pickle=True, fine=np.arange(3.0), **others)
    with zipfile.ZipFile("in.npz", "a") as archive:
        archive.writestr("notes.txt", "text")
    for mapped in (False, True):
        warning = ask("copy", "in.npz", "out.npz", mapped)
        assert all(f'"{name}"' in warning for name in [*others, "notes.txt"]), warning
        check_same(load_npz("out.npz"), {"fine": np.arange(3.0)})
    assert ask("list", "in.npz").splitlines() == [
        "dates none <M8[s] (1,)",
        "fine float64 <f8 (3,)",
        "labels none <U2 (1, 2)",
        "notes.txt none  ()",
        "objects none |O (1,)",
        f"records none {fields.descr} (4,)",
    ]


def check_refusals() -> None:
    with zipfile.ZipFile("in.npz", "w") as archive:
        archive.writestr("notes.txt", "text")
    assert '["notes.txt"]\': it is not a .npy file' in ask("copy", "in.npz", "out.npz")


def check_text(arrays: list[Array], *options: Any) -> None:
    """The options are the precision, the threshold, the edge items, the line width and whether to suppress."""
    np.savez("in.npz", allow_pickle=False, **{f"{number:06}": x for number, x in enumerate(arrays)})
    with np.printoptions(*options):
        for x, text in zip(arrays, ask("print", "in.npz", *options).split(";")[:-1], strict=True):
            assert text == str(x), f"{x.dtype} with {options}: expected\n{x}\ngot\n{text}"


def random_numbers(code: str, shape: tuple[int, ...]) -> Array:
    """Of like size and often few digits, so that both notations and all the paddings come up."""
    parts = rng.normal(size=(*shape, 2)).round(rng.integers(0, 12)) * 10.0 ** rng.integers(-6, 9, 2)
    if rng.random() < 0.3:
        parts.flat[rng.integers(parts.size)] = rng.choice([0.0, -0.0, math.nan, math.inf, -math.inf])
    return (parts.view("c16") if code.startswith("c") else parts)[..., 0].astype(code)


def check_printing() -> None:
    if np.lib.NumpyVersion(np.__version__) < "2.3.0":
        return  # Since then narrow floats turn to scientific notation sooner, and so does weft.
    halves = np.arange(2**15, dtype=np.uint16).view(np.float16)
    check_text([*np.split(halves, 2**10), *map(np.array, halves[::64])], 8, 1000, 3, 75, False)
    shapes = [(), (1,), (3,), (30,), (9, 9), (5, 2, 7)]
    arrays = [random_numbers(code, shape) for code in ("i4", *CODES[-5:]) for shape in shapes for _ in range(6)]
    for options in [(8, 1000, 3, 75, False), (3, 10, 2, 40, True), (0, 0, 1, 1, False), (20, 50, 4, 200, True)]:
        check_text(arrays, *options)


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in (
            check_npy,
            check_npz,
            check_other_archives,
            check_safetensors,
            check_metadata,
            check_float8,
            check_other_entries,
            check_refusals,
            check_printing,
        ):
            check()
