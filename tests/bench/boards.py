"""The exported C on emulated Cortex-M cores: instructions for one inference, flash and RAM. Each
program first passes its self-test. It needs what examples/cortex_m/run.sh does.

Usage: boards.py [--check] [NETWORK_OR_FROZEN_MODEL...]
"""

import argparse
import json
import random
import struct
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
BOARD = ROOT / "examples/cortex_m"

# Not measured here: Arm's library on the same shapes, counted in the same way at -O3.
CMSIS_NN = {"lenet": {"m4": 2.13, "m0": 4.74}, "ds-cnn": {"m4": 7.68, "m0": 28.9}}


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


def measure(folder, core, level):
    """Instructions, and bytes of flash and of RAM with the stack."""
    gcc = ["arm-none-eabi-gcc", f"-mcpu=cortex-{core}", "-mthumb", level, "-I."]
    link = [*gcc, "-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", BOARD / "board.c"]
    link += ["-Wl,--defsym=flash_size=4M,--defsym=ram_size=4M", "-T", BOARD / "board.ld"]
    qemu = ["qemu-system-arm", "-machine", "mps2-an386", "-icount", "shift=0", "-semihosting"]
    qemu += ["-display", "none", "-serial", "none", "-monitor", "none", "-kernel", "a.out"]
    run(*link, "-DTINY_SELF_TEST", "net.c", folder=folder)
    assert "self-test passed" in run(*qemu, folder=folder)
    run(*gcc, "-c", "net.c", folder=folder)
    run(*link, "net.o", "-DMEGAHERTZ=25", ROOT / "tests/bench/count.c", folder=folder)
    text, data, bss = map(int, run("arm-none-eabi-size", folder / "net.o").split()[6:9])
    instructions, stack = map(int, run(*qemu, folder=folder).split())
    return instructions, text + data, data + bss + stack


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=list(CMSIS_NN))
    parser.add_argument("--check", action="store_true", help="fail if an estimate is 25%% off")
    arguments = parser.parse_args()
    print("| network | core | form | millions | estimate | at -Os | CMSIS-NN | flash | RAM |")
    print("| --- " * 9 + "|")
    for name in arguments.networks:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            model = frozen(name, folder)
            for form, options in ("fast", []), ("plain", ["--plain"]):
                told = tiny("convert", model, folder / "net.c", *options)
                for core in "m4", "m0":
                    count, flash, ram = measure(folder, core, "-O2")
                    small_count, small_flash, small_ram = measure(folder, core, "-Os")
                    estimate = told[f"{core}_instructions"]
                    millions = " | ".join(f"{n / 1e6:.3g}" for n in (count, estimate, small_count))
                    row = f"`{Path(name).stem}` | {core.upper()} | {form} | {millions}"
                    peer = CMSIS_NN.get(name, {}).get(core, "")
                    print(f"| {row} | {peer} | {flash:,} | {ram:,} |", flush=True)
                    if arguments.check:
                        assert abs(estimate / count - 1) < 0.25
                        assert small_flash <= told["flash_bytes"]
                        assert small_ram <= told["ram_bytes"]


if __name__ == "__main__":
    main()
