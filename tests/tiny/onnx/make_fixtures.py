"""Writes fixtures/: small files from the real tools, and ONNX Runtime's answers for each.

Needs torch, onnx, onnxscript and onnxruntime. Run it with no arguments.
"""

import tempfile
from pathlib import Path

import numpy as np
import peers
import torch

FOLDER = Path(__file__).parent / "fixtures"


def main() -> None:
    torch.manual_seed(1)
    random = np.random.default_rng(1)
    brightness = np.linspace(0.3, 1, 4).reshape(4, 1, 1, 1)
    samples = (random.random((4, 2, 9, 10)) * brightness).round(2).astype(np.float32)
    np.savetxt(FOLDER / "samples.txt", samples.reshape(4, -1), fmt="%.2f")

    network = peers.make_lively(peers.EveryLayer(), 1.5)
    for exporter in ("dynamo", "torchscript"):
        for batch in ("fixed", "free"):
            path = FOLDER / f"{exporter}-{batch}.onnx"
            peers.export(
                network, samples[0], path, dynamo=exporter == "dynamo", free=batch == "free"
            )

    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "float.onnx"
        network = peers.make_lively(peers.Quantizable(), 3)
        peers.export(network, samples[0], source, dynamo=False, free=False)
        for form in ("qdq", "qoperator"):
            for codes in ("uint8", "int8"):
                path = FOLDER / f"{form}-{codes}.onnx"
                peers.quantize(source, path, samples, qdq=form == "qdq", signed=codes == "int8")

    for path in FOLDER.glob("*.onnx"):
        np.savetxt(path.with_suffix(".txt"), peers.run(path, samples), fmt="%.7g")


if __name__ == "__main__":
    main()
