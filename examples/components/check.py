"""Checks the components example against NumPy, on scikit-learn's diabetes table: python check.py PATH_TO_COMPONENTS."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_diabetes  # type: ignore[import-untyped]


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    data = load_diabetes(scaled=False)
    table = np.column_stack([data.target, data.data])
    table[[3, 100], [0, 4]] = np.nan
    complete = table[np.isfinite(table).all(1)]
    x, y = complete[:, 1:], complete[:, 0]
    standard = (x - x.mean(0)) / x.std(0, ddof=1)
    directions = np.linalg.eigh(np.cov(standard, rowvar=False)).eigenvectors[:, :-5:-1]
    scores = standard @ (directions * np.sign(directions[np.abs(directions).argmax(0), range(4)]))
    design = np.column_stack([np.ones(len(y)), scores])
    fitted = design @ np.linalg.lstsq(design, y)[0]

    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "diabetes.csv"), Path(folder, "scores.csv")
        np.savetxt(source, table, delimiter=",", header=",".join(["progress", *data.feature_names]))
        command = [sys.argv[1], "--count", "4", str(source)]
        said = subprocess.run([*command, "progress", output], check=True, capture_output=True, text=True).stdout
        np.testing.assert_allclose(
            np.loadtxt(output, delimiter=",", skiprows=1), np.column_stack([scores, fitted]), atol=1e-9
        )
        assert "440 complete rows of 442" in said and f"R^2 = {1 - np.var(y - fitted) / np.var(y):.6f}" in said, said
        refused = subprocess.run([*command, "weight"], capture_output=True, text=True)
        assert refused.returncode == 1 and "no column is named" in refused.stderr, refused
    print("ok")


if __name__ == "__main__":
    main()
