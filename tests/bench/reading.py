"""Reading a table beside pandas, and photos beside Pillow. Prints rows of a Markdown table.

Usage: python tests/bench/reading.py FOLDER_OF_PHOTOS    (with one subfolder for each class)
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import tiny


def compare(work: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    """Prints the median times of five alternating turns."""
    times: list[list[float]] = [[], []]
    for _ in range(5):
        for call, own in zip([ours, theirs], times):
            start = time.perf_counter()
            call()
            own.append(time.perf_counter() - start)
    own_time, peer_time = map(statistics.median, times)
    figures = f"{own_time:.2f} s | {peer_time:.2f} s | {peer_time / own_time:.2f}"
    print(f"| {work} | {tiny.threads()} | {figures} |", flush=True)


def table(path: Path) -> None:
    values = np.random.default_rng(1).normal(size=(300_000, 20))
    names = ",".join([*"abcdefghijklmnopqrst", "label"])
    np.savetxt(path, np.c_[values, values[:, 0] > 0], "%.6g", ",", header=names, comments="")
    compare(
        "a table of 300,000 rows and 20 inputs, beside `pandas.read_csv`",
        lambda: tiny.load_data(path, test_only=True),
        lambda: pd.read_csv(path).to_numpy(np.float32),
    )


def photos(folder: Path) -> None:
    def read(file: Path) -> np.ndarray:
        with Image.open(file) as photo:
            return np.asarray(photo.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR))

    files = [file for file in folder.glob("*/*") if file.suffix.lower() in {".jpg", ".jpeg"}]
    for threads in 1, 2:
        tiny.set_threads(threads)
        with ThreadPoolExecutor(threads) as pool:
            compare(
                f"{len(files)} JPEG photos to 3x224x224, beside Pillow",
                lambda: tiny.load_data(folder, input=(3, 224, 224), test_only=True),
                lambda: np.stack(list(pool.map(read, files))),
            )


with tempfile.TemporaryDirectory() as name:
    table(Path(name) / "table.csv")
photos(Path(sys.argv[1]))
