"""A text model's C on emulated Cortex-M cores: millions of instructions for a token, flash and RAM.
The program must write the same tokens as tiny generate. It needs what examples/cortex_m/run.sh does.

Usage: tokens.py [--check] [--context N] [FROZEN_MODEL]
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean

from boards import BOARD, ROOT, run, tiny


def small_gpt(folder: Path) -> Path:
    """The preset with fewer channels, after a few steps on a page of the manual."""
    network, model, text = folder / "gpt.json", folder / "gpt.tiny", ROOT / "docs/text.md"
    tiny("convert", "gpt", network, "--input", "1x1x32")
    description = json.loads(network.read_text())
    for layer in description["layers"][:-1]:
        for size in {"channels", "filters"} & layer.keys():
            layer[size] //= 4
    network.write_text(json.dumps(description))
    tiny("train", network, "--data", text, "--steps", "20", "--out", model)
    tiny("quantize", model, "--out", folder / "frozen.tiny")
    return folder / "frozen.tiny"


def measure(folder: Path, core: str, level: str, wanted: list[int]) -> tuple[list[int], int, int]:
    """The instructions for each token, and the bytes of flash and of RAM with the stack."""
    gcc = ["arm-none-eabi-gcc", f"-mcpu=cortex-{core}", "-mthumb", level, "-I."]
    run(*gcc, "-c", "net.c", folder=folder)
    link = [*gcc, "-nostartfiles", "--specs=nano.specs", "--specs=nosys.specs", BOARD / "board.c"]
    link += ["-Wl,--defsym=flash_size=4M,--defsym=ram_size=4M", "-T", BOARD / "board.ld", "net.o"]
    run(*link, f"-DTOKENS={len(wanted)}", ROOT / "tests/bench/count_tokens.c", folder=folder)
    qemu = ["qemu-system-arm", "-machine", "mps2-an386", "-icount", "shift=0", "-semihosting"]
    qemu += ["-display", "none", "-serial", "none", "-monitor", "none", "-kernel", "a.out"]
    *numbers, stack = map(int, run(*qemu, folder=folder).split())
    assert numbers[::2] == wanted, "the tokens are not those of tiny generate"
    text, data, bss = map(int, run("arm-none-eabi-size", folder / "net.o").split()[6:9])
    return numbers[1::2], text + data, data + bss + stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", help="without it, a small gpt is trained")
    parser.add_argument("--context")
    parser.add_argument("--check", action="store_true", help="fail if an estimate is 25%% off")
    arguments = parser.parse_args()
    print("| core | level | first context | long text | estimate | slowest call | flash | RAM |")
    print("| --- " * 8 + "|")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model = arguments.model or small_gpt(folder)
        options = ["--context", arguments.context] if arguments.context else []
        told = tiny("convert", model, folder / "net.c", *options)
        # After the first context, the cache is filled again every `period` tokens.
        context = told["context"]
        period = context // 2 + 1
        options += ["--temperature", "0", "--length", str(context + 2 * period)]
        wanted = tiny("generate", model, *options)["tokens"]
        for core, level in ("m4", "-O2"), ("m4", "-Os"), ("m0", "-O2"), ("m0", "-Os"):
            counts, flash, ram = measure(folder, core, level, wanted)
            estimate, long_text = told[f"{core}_instructions"], mean(counts[context:])
            figures = mean(counts[:context]), long_text, estimate, max(counts)
            millions = " | ".join(f"{n / 1e6:.3g}" for n in figures)
            print(f"| {core.upper()} | `{level}` | {millions} | {flash:,} | {ram:,} |", flush=True)
            if arguments.check and level == "-O2":
                assert abs(estimate / long_text - 1) < 0.25
            elif arguments.check:
                assert flash <= told["flash_bytes"]
                assert ram <= told["ram_bytes"]


if __name__ == "__main__":
    main()
