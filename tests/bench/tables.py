"""Scores frozen `mlp` models against scikit-learn's, on the same random splits of some tables.

    python3 tests/bench/tables.py build/bin/tiny iris.csv:last mpg.csv:mpg:regress:name

A table is FILE:LABEL, or FILE:LABEL:TASK:IGNORED. LABEL is a name, or `first` or `last` in a
table that has no header. It needs pandas and scikit-learn.
"""

import argparse
import json
import subprocess
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import StandardScaler


@dataclass
class Table:
    file: str
    label: str
    task: str = "classify"
    ignored: str = ""

    @property
    def has_header(self) -> bool:
        return self.label not in ("first", "last")

    def split(self, seed: int) -> list[pd.DataFrame]:
        rows = pd.read_csv(self.file, header=0 if self.has_header else None, na_values="?")
        return train_test_split(rows, test_size=0.25, random_state=seed)


def tiny_score(command: str, table: Table, seed: int, flags: list[str]) -> float:
    def tiny(*words: str) -> str:
        return subprocess.run([command, *words], check=True, capture_output=True, text=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        for name, rows in zip(("train", "test"), table.split(seed), strict=True):
            rows.to_csv(f"{folder}/{name}.csv", header=table.has_header, index=False)
        model, frozen = f"{folder}/model.tiny", f"{folder}/frozen.tiny"
        flags = [*flags, "--label-column", table.label, "--task", table.task]
        flags += ["--ignore", table.ignored] if table.ignored else []
        tiny("train", "mlp", "--data", folder, "--out", model, *flags)
        tiny("quantize", model, "--out", frozen)
        result = json.loads(tiny("eval", frozen, "--data", folder, "--json"))
    return 100 * result["accuracy"] if table.task == "classify" else result["rmse"]


def peer_score(table: Table, seed: int) -> float:
    """scikit-learn's defaults, on standardized and one-hot columns and standardized targets."""
    train, test = table.split(seed)
    label = {"first": train.columns[0], "last": train.columns[-1]}.get(table.label, table.label)
    others = [label, *filter(None, table.ignored.split(","))]
    x = pd.get_dummies(train.drop(columns=others), dtype=float)
    x_test = pd.get_dummies(test.drop(columns=others), dtype=float)
    x_test = x_test.reindex(columns=x.columns, fill_value=0)
    scaler = StandardScaler().fit(x.to_numpy())
    x, x_test = (np.nan_to_num(scaler.transform(part.to_numpy())) for part in (x, x_test))
    if table.task == "classify":
        classifier = MLPClassifier(random_state=seed).fit(x, train[label])
        return 100 * classifier.score(x_test, test[label])
    regressor = TransformedTargetRegressor(
        MLPRegressor(random_state=seed), transformer=StandardScaler()
    ).fit(x, train[label])
    return float(np.sqrt(np.mean((regressor.predict(x_test) - test[label]) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command")
    parser.add_argument("tables", nargs="+", type=lambda text: Table(*text.split(":")))
    parser.add_argument("--splits", type=int, default=10)
    given = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(f"{'table':24}{'tiny, frozen':>14}{'scikit-learn':>14}")
    for table in given.tables:
        seeds = range(given.splits)
        ours = np.mean([tiny_score(given.command, table, seed, []) for seed in seeds])
        theirs = np.mean([peer_score(table, seed) for seed in seeds])
        unit = "%" if table.task == "classify" else " RMSE"
        print(f"{Path(table.file).name:24}{ours:14.2f}{theirs:14.2f}{unit}")


if __name__ == "__main__":
    main()
