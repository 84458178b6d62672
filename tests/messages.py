"""Checks that the library's messages name no flag, and that the command has one for each option."""

import os
import re
import sys
from pathlib import Path

FRONT_ENDS = ("tiny/command", "tiny/lab", "tiny/mpi", "tiny/python")
# Only a program can make the mistakes whose messages mention these.
NOT_FOR_THE_COMMAND = {"Mode::train", "model"}


def sources(*folders: str) -> list[Path]:
    return [f for folder in folders for f in Path(folder).rglob("*") if f.suffix in (".h", ".cpp")]


def main() -> None:
    os.chdir(Path(__file__).parent.parent)
    command = "".join(file.read_text() for file in sources("tiny/command"))
    irregular = Path("tiny/command/terminal/flag_names.cpp").read_text()
    faults = []
    for file in sources("kernels", "layers", "tiny"):
        if str(file).startswith(FRONT_ENDS):
            continue
        text = file.read_text()
        # A raw string holds exported C, and no message.
        code = re.sub(r'R"\(.*?\)"', "", text, flags=re.DOTALL)
        for literal in re.findall(r'"(?:[^"\\\n]|\\.)*"', code):
            if flag := re.search(r'[ ("]--[a-z][a-z-]*', literal):
                faults.append(f"{file} names the flag {flag[0][1:]}; mention an Option in its place")
        for name in set(re.findall(r'\bOption(?: \w+)?\{\s*"([^"]+)"', text)) - NOT_FOR_THE_COMMAND:
            if f'"--{name.replace("_", "-")}"' not in command and f'{{"{name}",' not in irregular:
                faults.append(f"{file} mentions {name}, which has no flag; see flag_names.cpp")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
