"""Times resnet20 in two one-thread processes beside one, for docs/mpi.md.

usage: processes.py BIN_FOLDER CIFAR_10_FOLDER
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 5
SAMPLES = 6400


def main() -> None:
    programs, data = Path(sys.argv[1]), sys.argv[2]
    ways = {
        "one process": (["tiny"], 1),
        "two processes": (["mpirun", "-np", "2", "tiny-mpi"], 1),
        "one process, two threads": (["tiny"], 2),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    models = set()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "model.tiny")
        options = ["--data", data, "--limit", str(SAMPLES), "--epochs", "1", "--out", str(out)]
        for _ in range(ROUNDS):
            for name, (start, threads) in ways.items():
                words = [*start[:-1], str(programs / start[-1]), "train", "resnet20", *options]
                words += ["--threads", str(threads), "--json"]
                result = subprocess.run(words, check=True, capture_output=True)
                seconds[name].append(json.loads(result.stdout)["epochs"][0]["train_seconds"])
                models.add(out.read_bytes())
    if len(models) != 1:
        sys.exit("the models differ")
    for name, times in seconds.items():
        step = statistics.median(times) / (SAMPLES / 64)
        ratio = statistics.median(one / own for one, own in zip(seconds["one process"], times))
        print(f"| {name} | {1000 * step:.1f} ms | {ratio:.2f} |")


if __name__ == "__main__":
    main()
