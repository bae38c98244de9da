"""Writes scikit-learn's copy of the UCI handwritten digits to examples/data/digits, as IDX files."""

import struct
from pathlib import Path

from sklearn.datasets import load_digits

DIRECTORY = Path(__file__).resolve().parent.parent / "examples" / "data" / "digits"
TEST_IMAGES = 360
UNSIGNED_BYTE = 0x08


def write_idx(path: Path, shape: tuple[int, ...], data: bytes) -> None:
    header = struct.pack(f">HBB{len(shape)}I", 0, UNSIGNED_BYTE, len(shape), *shape)
    path.write_bytes(header + data)


def main() -> None:
    digits = load_digits()
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    for split, rows in (("train", slice(None, -TEST_IMAGES)), ("t10k", slice(-TEST_IMAGES, None))):
        for name, values in (("images-idx3", digits.images[rows]), ("labels-idx1", digits.target[rows])):
            write_idx(DIRECTORY / f"{split}-{name}-ubyte", values.shape, values.astype("uint8").tobytes())


if __name__ == "__main__":
    main()
