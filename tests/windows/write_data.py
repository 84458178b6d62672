"""Writes small data sets of pictures, masks, sounds and logs into the current folder."""

import math
import random
import struct
import wave
from pathlib import Path

# UTF-16 would sort the last two in the other order.
CLASSES = ["низкий тон", "Z", "ｚ", "🙂"]


def new_file(name: str) -> Path:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    return Path(name)


def write_picture(name: str, pixels: list[int]) -> None:
    new_file(name).write_bytes(b"P5 16 16 255\n" + bytes(pixels))


def write_sound(name: str, samples: list[float]) -> None:
    with wave.open(str(new_file(name)), "wb") as file:
        file.setparams((1, 2, 11025, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<h", round(9000 * x)) for x in samples))


def main() -> None:
    noise = random.Random(1)
    for number, name in enumerate(CLASSES):
        for take in range(6):
            tone = [math.sin(i * (number + 1) / 5) + noise.random() / 4 for i in range(4000)]
            pixels = [round(120 + 100 * x) for x in tone[:256]]
            write_sound(f"звуки/{name}/проба {take}.wav", tone)
            write_picture(f"фото/{name}/проба {take}.pgm", pixels)
            write_picture(f"клетки/images/{name} {take}.pgm", pixels)
            write_picture(f"клетки/masks/{name} {take}.pgm", [int(x > 128) for x in pixels])
            rows = [f"{i / 50},{x},{x**9:.17e}\r\n" for i, x in enumerate(tone[:64])]
            new_file(f"записи/{name}/проба {take}.csv").write_text("time,a,b\r\n" + "".join(rows))


if __name__ == "__main__":
    main()
