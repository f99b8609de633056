"""Writes scikit-learn's handwritten digits for the train example: python write_digits.py FILE.npz.

They are the test set of "Optical Recognition of Handwritten Digits" (E. Alpaydin and C. Kaynak, 1998), from the UCI
Machine Learning Repository. scikit-learn ships a copy, so nothing is downloaded.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits  # type: ignore[import-untyped]

CREDIT = "Optical Recognition of Handwritten Digits, by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository)"


def write_digits(path: Path) -> None:
    digits = load_digits()
    # Renamed once it is whole, so that an interrupted run leaves nothing that passes for the data.
    partial = path.with_suffix(".partial.npz")
    np.savez(partial, images=(digits.data / 16).astype(np.float32), labels=digits.target.astype(np.int64))
    partial.replace(path)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write_digits(Path(sys.argv[1]))
    print(f"wrote {sys.argv[1]} from scikit-learn's copy of {CREDIT}", file=sys.stderr)
