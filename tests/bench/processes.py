"""Prints the two tables of docs/mpi.md: resnet20 in two processes, and an estimate for more.

usage: processes.py BIN_FOLDER CIFAR_10_FOLDER
"""

import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BATCH, STEPS, ROUNDS = 64, 100, 5
TRIPS, BYTES = 142, 1_286_000  # tests/layers/team_test.cpp counts all but the vote on stopping
NETWORKS = [(50e-6, 117e6), (2e-6, 12e9)]  # seconds a hop, and bytes a second


def time_step(start: list[str], threads: int, batch: int, out: Path) -> float:
    words = [*start, "train", "resnet20", "--data", sys.argv[2], "--epochs", "1", "--json"]
    words += ["--batch", str(batch), "--limit", str(batch * STEPS)]
    words += ["--threads", str(threads), "--out", str(out)]
    result = subprocess.run(words, check=True, capture_output=True)
    return float(json.loads(result.stdout)["epochs"][0]["train_seconds"]) / STEPS


def measure(tiny: list[str], out: Path) -> None:
    ways = {
        "one process, one thread": (tiny, 1),
        "two processes, one thread each": (["mpirun", "-np", "2", tiny[0] + "-mpi"], 1),
        "one process, two threads": (tiny, 2),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    models = set()
    for _ in range(ROUNDS):
        for name, (start, threads) in ways.items():
            seconds[name].append(time_step(start, threads, BATCH, out))
            models.add(out.read_bytes())
    if len(models) != 1:
        sys.exit("the models differ")
    alone = next(iter(seconds.values()))
    for name, times in seconds.items():
        ratio = statistics.median(one / own for one, own in zip(alone, times))
        print(f"| {name} | {1000 * statistics.median(times):.1f} ms | {ratio:.2f} |")


def estimate(tiny: list[str], out: Path) -> None:
    counts = [1, 2, 4, 8, 16, 32]
    rounds = [[time_step(tiny, 1, BATCH // count, out) for count in counts] for _ in range(3)]
    alone, *shares = (min(times) for times in zip(*rounds))
    for count, work in zip(counts[1:], shares):
        row = f"| {count} | {1000 * work:.1f} ms |"
        for latency, rate in NETWORKS:
            talk = TRIPS * math.log2(count) * latency + 2 * (count - 1) / count * BYTES / rate
            row += f" {alone / (work + talk):.1f} |"
        print(row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for table in measure, estimate:
            table([str(Path(sys.argv[1], "tiny"))], Path(folder, "model.tiny"))
            print()
