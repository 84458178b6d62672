"""Frozen layers without weights, beside our own `add` of the same input. Prints a Markdown table."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

LAYERS = {
    "`add`": {"kind": "add", "inputs": ["a", "b"]},
    "`mul`": {"kind": "mul", "inputs": ["a", "b"]},
    "`mul` by one value for each channel": {"kind": "mul", "inputs": ["a", "mean"]},
    "`concat`": {"kind": "concat", "inputs": ["a", "b"]},
    "`sigmoid`, or any other table": {"kind": "sigmoid"},
    "`maxpool`, 2x2": {"kind": "maxpool"},
    "`maxpool`, 3x3, stride 1": {"kind": "maxpool", "size": 3, "stride": 1, "padding": 1},
    "`avgpool`, 2x2": {"kind": "avgpool"},
    "`avgpool`, 3x3, stride 1": {"kind": "avgpool", "size": 3, "stride": 1, "padding": 1},
    "`globalavgpool`": {"kind": "globalavgpool"},
    "`upsample`": {"kind": "upsample"},
    "`slice`": {"kind": "slice", "first": [0, 1, 1], "count": [32, 48, 48]},
    "`transpose`": {"kind": "transpose", "order": [1, 2, 0]},
    "`transpose`, the other way": {"kind": "transpose", "order": [2, 0, 1]},
    "`flatten`": {"kind": "flatten"},
    "`softmax`": {"kind": "softmax"},
}


def seconds_of(layer, options, folder):
    """The layer reads the results of two tables, so no linear layer can do its work for it."""
    layers = [
        {"kind": "tanh", "name": "b"},
        {"kind": "globalavgpool", "name": "mean"},
        {"kind": "elu", "name": "a", "inputs": ["input"]},
        {**layer, "name": "timed"},
        {"kind": "globalavgpool", "name": "small"},
        {"kind": "fc", "units": 64},
        {"kind": "add", "inputs": ["fc1", "mean"]},
    ]
    path = folder / "net.json"
    path.write_text(json.dumps({"input": [64, 56, 56], "layers": layers}))
    words = "bench", path, "--batch", 1, "--threads", 1, "--seconds", options.seconds, "--json"
    run = subprocess.run([options.tiny, *map(str, words)], check=True, stdout=subprocess.PIPE)
    rows = json.loads(run.stdout)["inference"]["layers"]
    return next(row["seconds"] for row in rows if row["name"] == "timed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", default="build/bin/tiny")
    parser.add_argument("--seconds", type=float, default=0.1)
    options = parser.parse_args()
    print("\n| layer, on 64x56x56 | time | times as long as `add` |\n| --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        times = {name: seconds_of(layer, options, Path(folder)) for name, layer in LAYERS.items()}
    for name, seconds in times.items():
        print(f"| {name} | {seconds * 1e6:.0f} µs | {seconds / times['`add`']:.1f} |")


if __name__ == "__main__":
    main()
