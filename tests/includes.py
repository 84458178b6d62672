"""Checks that includes point down only. docs/architecture.md gives the order and its reasons."""

import os
import re
import sys
from pathlib import Path

# From the bottom up. A file belongs to the longest of these that its path starts with.
ORDER = """
    kernels/base kernels/quantize kernels/reference kernels/runtime kernels/tiled kernels/isa
    kernels/linear kernels/ops layers/describe layers/integer layers/core layers
    tiny/model tiny/graph tiny/files tiny/training tiny/learning
    tiny/data/formats tiny/data/pictures tiny/data/sound tiny/data/table tiny/data tiny/explain
    tiny/exchange/graph tiny/exchange/onnx tiny/exchange/tflite tiny/exchange/c tiny
    tiny/command/terminal tiny/command/flags tiny/command/commands tiny/command tiny/lab tiny/python
    tiny/mpi
"""
FOLDERS = ORDER.split()
OUTSIDE_THE_CORE = (
    "tiny/data",
    "tiny/exchange",
    "tiny/command",
    "tiny/lab",
    "tiny/python",
    "tiny/mpi",
)


def level(path: str) -> int:
    return FOLDERS.index(max((f for f in FOLDERS if path.startswith(f + "/")), key=len))


def main() -> None:
    os.chdir(Path(__file__).parent.parent)
    faults = []
    for top in ("kernels", "layers", "tiny"):
        for file in [*Path(top).rglob("*.h"), *Path(top).rglob("*.cpp")]:
            for name in re.findall(r'^#include "([^"{]+)"', file.read_text(), re.MULTILINE):
                target = os.path.normpath(file.parent / name)
                leaves_core = file.parent.name == "explain" and target.startswith(OUTSIDE_THE_CORE)
                if level(target) > level(str(file)) or leaves_core:
                    faults.append(f"{file} includes {target}, which lies above it")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
