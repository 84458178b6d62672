"""The exported C on emulated Cortex-M cores: instructions for one inference, flash and RAM. Each
program first passes its self-test. It needs what examples/cortex_m/run.sh does.

Usage: boards.py [--check | --quick] [--clang] [--ram BYTES] [NETWORK_OR_FROZEN_MODEL...]
"""

import argparse
import json
import os
import random
import struct
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
BOARD = ROOT / "examples/cortex_m"

CLANG = ["clang", "--target=arm-none-eabi", "--sysroot=/usr/lib/arm-none-eabi", "-fshort-enums"]

# Not measured here: millions of instructions with Arm's library. docs/embedded.md has the method.
# The last four are MLPerf Tiny's models, by the names of their .tflite files.
CMSIS_NN = {
    "lenet": {"m0": 4.74, "m4": 2.13},
    "ds-cnn": {"m0": 28.9, "m4": 7.68},
    "keywords-int8": {"m0": 29.0, "m4": 7.68, "m55": 1.74},
    "resnet8-int8": {"m0": 97.6, "m4": 29.7, "m55": 4.55},
    "vww_96_int8": {"m0": 86.9, "m4": 24.2, "m55": 6.23},
    "anomaly-int8": {"m0": 1.76, "m4": 0.579, "m55": 0.0608},
}
RAM_BUDGETS = {"resnet8-int8": 24500, "vww_96_int8": 24000}


def ds_cnn():
    """The shape of MLPerf Tiny's keyword spotter."""
    windows = [{"kernel": [10, 4], "stride": 2}, *[{"kernel": 3, "groups": 64}, {"kernel": 1}] * 4]
    layers = []
    for window in windows:
        layers.append({"kind": "conv", "filters": 64, "padding": "same", "bias": False, **window})
        layers += [{"kind": "batchnorm"}, {"kind": "relu"}]
    layers += [{"kind": "globalavgpool"}, {"kind": "fc", "units": 12}]
    return {"input": [1, 49, 10], "layers": layers}


def run(*words, folder=None):
    done = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{words[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout if words[0] != "qemu-system-arm" else done.stderr


def tiny(*words):
    return json.loads(run(ROOT / "build/bin/tiny", *words, "--json"))


def frozen(name, folder):
    """A network gets fresh weights, and ranges from one step on noise."""
    if name == "ds-cnn":
        name = folder / "ds-cnn.json"
        name.write_text(json.dumps(ds_cnn()))
    summary = tiny("summary", name)
    if summary["frozen"]:
        return name
    channels, height, width = summary["input"]
    header = struct.pack(">5I", 0x804, 8, channels, height, width)
    pixels = random.Random(1).randbytes(8 * channels * height * width)
    for split in "train", "test":
        (folder / f"{split}-images-idx4-ubyte").write_bytes(header + pixels)
        (folder / f"{split}-labels-idx1-ubyte").write_bytes(
            struct.pack(">2I", 0x801, 8) + bytes([0, 1, 2, 3, 4, 5, 6, 9])
        )
    tiny("train", name, "--data", folder, "--epochs", "1", "--out", folder / "net.tiny")
    tiny("quantize", folder / "net.tiny", "--data", folder, "--out", folder / "frozen.tiny")
    return folder / "frozen.tiny"


def measure(folder, core, level, clang=False):
    """Instructions, and bytes of flash and of RAM with the stack."""
    flags = [f"-mcpu=cortex-{core}", "-mthumb", level, "-I."]
    machine, megahertz, memory = "mps2-an386", 25, BOARD / "board.ld"
    if core == "m55":
        flags.append("-mfloat-abi=hard")  # without this flag, the compiler does not use Helium
        machine, megahertz, memory = "mps3-an547", 32, ROOT / "tests/boards/an547.ld"
    gcc = ["arm-none-eabi-gcc", *flags]
    compile_net = [*([*CLANG, *flags] if clang else gcc), "-c", "net.c"]
    link = [*gcc, "-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", BOARD / "board.c"]
    link += ["-Wl,--defsym=flash_size=4M,--defsym=ram_size=4M", "-T", memory, "net.o"]
    qemu = ["qemu-system-arm", "-machine", machine, "-icount", "shift=0", "-semihosting"]
    qemu += ["-display", "none", "-serial", "none", "-monitor", "none", "-kernel", "a.out"]
    run(*compile_net, "-DTINY_SELF_TEST", folder=folder)
    run(*link, folder=folder)
    assert "self-test passed" in run(*qemu, folder=folder)
    run(*compile_net, folder=folder)
    run(*link, f"-DMEGAHERTZ={megahertz}", ROOT / "tests/bench/count.c", folder=folder)
    text, data, bss = map(int, run("arm-none-eabi-size", folder / "net.o").split()[6:9])
    instructions, stack = map(int, run(*qemu, folder=folder).split())
    return instructions, text + data, data + bss + stack


def usual_networks() -> list[str]:
    """LeNet, and those of MLPerf Tiny's models that are in the folder of test data."""
    folder = Path(os.environ.get("TINY_TEST_DATA", "data")) / "tflite"
    files = [folder / f"{name}.tflite" for name in CMSIS_NN]
    return ["lenet", *([str(file) for file in files if file.exists()] or ["ds-cnn"])]


def print_rows(name: str, folder: Path, arguments: argparse.Namespace) -> None:
    model, stem = frozen(name, folder), Path(name).stem
    forms = [[]]
    if budget := arguments.ram or RAM_BUDGETS.get(stem):
        forms.append(["--ram", str(budget)])
    if not arguments.quick:
        forms.append(["--plain"])
    for options in forms:
        told = tiny("convert", model, folder / "net.c", *options)
        for core in ("m0", "m4") if "--plain" in options else ("m0", "m4", "m55"):
            count, flash, ram = measure(folder, core, "-O2", arguments.clang)
            small = None if arguments.quick else measure(folder, core, "-Os", arguments.clang)
            estimate = told.get(f"{core}_instructions")  # there is none for the M55
            counts = count, estimate, small and small[0]
            cells = [f"`{stem}`", core.upper(), " ".join(options) or "fast"]
            cells += [f"{n / 1e6:.3g}" if n else "" for n in counts]
            cells.append(str(CMSIS_NN.get(stem, {}).get(core, "")))
            cells += [f"{n:,}" for n in (flash, ram, ram + told["buffer_bytes"])]
            print(f"| {' | '.join(cells)} |", flush=True)
            if arguments.check:
                assert not estimate or abs(estimate / count - 1) < 0.25
                assert small[1] <= told["flash_bytes"]
                assert small[2] <= told["ram_bytes"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=usual_networks())
    parser.add_argument("--ram", type=int, help="also measure the C for this budget, in bytes")
    parser.add_argument("--clang", action="store_true", help="compile with Clang and not GCC")
    depth = parser.add_mutually_exclusive_group()
    depth.add_argument("--check", action="store_true", help="fail if an estimate is 25%% off")
    depth.add_argument("--quick", action="store_true", help="leave out -Os and --plain")
    arguments = parser.parse_args()
    print("| network | core | form | millions | estimate | at -Os | CMSIS-NN | flash | RAM", end="")
    print(" | with input and output |")
    print("| --- " * 10 + "|")
    for name in arguments.networks:
        with tempfile.TemporaryDirectory() as temporary:
            print_rows(name, Path(temporary), arguments)


if __name__ == "__main__":
    main()
