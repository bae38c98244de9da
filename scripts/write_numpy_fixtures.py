"""Writes the files of test/io/data/numpy with NumPy itself, for test/io/numpy_test.cpp to read."""

import warnings
import zipfile
from pathlib import Path
from unittest import mock

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "test/io/data/numpy"
CODES = ["b1", "u1", "i1", "i2", "i4", "i8", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]


def sample(code: str) -> np.ndarray:
    """Three values that show the byte order, and for an unsigned type its top bit."""
    if code == "b1":
        return np.array([True, False, True])
    if code[0] == "u":
        return np.array([0, 1, min(np.iinfo(code).max - 1, 2**63 - 1)], code)
    return np.array({"i": [-2, 1, 100], "f": [-2.5, 1, 100], "c": [1 - 2j, 0.5j, 100]}[code[0]], code)


def write_members(name: str, members: list[tuple[str, np.ndarray | None]]) -> None:
    """An archive with names that numpy.savez would not give; a member without an array is empty."""
    with warnings.catch_warnings(), zipfile.ZipFile(FOLDER / name, "w") as archive:
        warnings.simplefilter("ignore")  # of the repeated name
        for member, array in members:
            with archive.open(member, "w") as file:
                if array is not None:
                    np.save(file, array)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    matrix = np.arange(6, dtype="f4").reshape(2, 3)
    for major in (1, 2, 3):
        with (FOLDER / f"version{major}.npy").open("wb") as file:
            np.lib.format.write_array(file, matrix, version=(major, 0))
    np.save(FOLDER / "scalar.npy", np.float64(0.1))
    np.save(FOLDER / "empty.npy", np.zeros((0, 3), "i4"))
    np.save(FOLDER / "vector.npy", np.array([True, False, True]))
    np.save(FOLDER / "fortran.npy", np.asfortranarray(np.arange(24, dtype=">i2").reshape(2, 3, 4)))

    dtypes = {order + code: sample(code).astype(order + code) for code in CODES for order in "<>"}
    np.savez_compressed(FOLDER / "dtypes.npz", **dtypes)
    np.savez(FOLDER / "stored.npz", matrix, y=np.int64(7))
    np.savez_compressed(FOLDER / "zeros.npz", a=np.zeros(50_000), b=np.zeros(50_000))
    # With this limit, zipfile writes the records that it otherwise does past 2 GB.
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 1):
        np.savez(FOLDER / "zip64.npz", matrix, y=np.int64(7))
    np.savez_compressed(
        FOLDER / "foreign.npz",
        fine=matrix,
        objects=np.array([{}, 1], object),
        structured=np.zeros(2, [("a", "i4"), ("b", "f8")]),
        strings=np.array(["ab", "c"]),
        dates=np.array(["2024-01-31"], "M8[D]"),
        extended=np.ones(1, np.longdouble),
        huge=np.array([2**63], "u8"),
    )
    odd = ["../up.npy", "größe.npy", "bare", "twice.npy.npy", ".npy", "in/folder.npy"]
    write_members("names.npz", [(name, matrix) for name in odd] + [("in/", None), ("__MACOSX/._a.npy", None)])
    write_members("repeated.npz", [("a.npy", matrix), ("a.npy", matrix + 1)])


if __name__ == "__main__":
    main()
