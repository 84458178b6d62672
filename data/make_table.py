#!/usr/bin/env python3
"""Makes data/cells.csv from scikit-learn's copy of the Wisconsin diagnostic breast cancer data.

Usage: make_table.py PATH/sklearn/datasets/data/breast_cancer.csv
"""

import sys
from pathlib import Path

# The source has 30 columns. The first ten are these measurements' means over a sample's cells.
COLUMNS = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave_points,symmetry,"
    "fractal_dimension"
)


def main(source: Path) -> None:
    first, *rows = (line.split(",") for line in source.read_text().splitlines())
    classes = first[2:]
    lines = [COLUMNS + ",diagnosis"]
    lines += [",".join([*row[:10], classes[int(row[-1])]]) for row in rows]
    (Path(__file__).parent / "cells.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
