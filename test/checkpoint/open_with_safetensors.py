"""Opens checkpoints of the format test's Specimen with Python's safetensors, and no code of reel's."""

import json
import struct
import sys
from pathlib import Path

MISSING_PACKAGE = 77

try:
    import numpy as np
    import safetensors
except ImportError:
    sys.exit(MISSING_PACKAGE)

NUMPY_DTYPES = ["uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"]


def check(path: str) -> None:
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata()
        assert metadata["reel.format_version"] == "1"
        assert json.loads(metadata["reel.object_graph"])["all.title"]["text"] == 'null "größe"\n\0 12'
        assert file.get_tensor("all.count") == -7
        assert file.get_tensor("weight@averages.mean").tolist() == [0.5, 1.5]
        assert file.get_tensor("dtypes.bool").tolist() == [[False, True, True]]
        for dtype in NUMPY_DTYPES:
            tensor = file.get_tensor(f"dtypes.{dtype}")
            assert tensor.dtype == dtype and tensor.tolist() == [[0, 1, 100]], dtype
        assert file.get_tensor("dtypes.complex64").tolist() == [[0, 1 - 2j, 100 - 200j]]
        assert "dtypes.complex128" in json.loads(metadata["reel.complex128"])
        pairs = file.get_tensor("dtypes.complex128")
        assert pairs.view(np.complex128)[..., 0].tolist() == [[0, 1 - 2j, 100 - 200j]]

    # NumPy has no bfloat16, which is the upper half of a float32.
    stored = dict(safetensors.deserialize(Path(path).read_bytes()))["dtypes.bfloat16"]
    assert stored["dtype"] == "BF16" and stored["shape"] == [1, 3]
    assert bytes(stored["data"]) == b"".join(struct.pack("<f", value)[2:] for value in (0, 1, 100))


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        check(argument)
