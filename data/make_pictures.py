#!/usr/bin/env python3
"""Redraws test digits of data/sample/ as people save theirs, into data/pictures/. Needs Pillow."""

import gzip
from pathlib import Path

from PIL import Image, ImageChops, ImageDraw

HERE = Path(__file__).parent
SIDE = 28
EXIF_ORIENTATION = 0x0112


def strokes(digit: int, size: int) -> Image.Image:
    """The sample's first test digit of this class, enlarged, as a mask with sharp edges."""
    images = gzip.decompress((HERE / "sample/test-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((HERE / "sample/test-labels-idx1-ubyte.gz").read_bytes())[8:]
    start = labels.index(digit) * SIDE * SIDE
    small = Image.frombytes("L", (SIDE, SIDE), images[start : start + SIDE * SIDE])
    large = small.resize((size, size), Image.Resampling.BICUBIC)
    return large.point([min(255, max(0, (value - 120) * 8)) for value in range(256)])


def main() -> None:
    folder = HERE / "pictures"

    paint = Image.new("L", (320, 240), "white")
    paint.paste("black", (90, 20), strokes(7, 200))
    paint.save(folder / "7.png", optimize=True)

    canvas = Image.new("RGBA", (256, 256))
    canvas.putalpha(strokes(3, 256))
    canvas.save(folder / "3-transparent.png", optimize=True)

    board = Image.new("RGB", (240, 240), "darkgreen")
    board.paste("yellow", (10, 60), strokes(2, 160))
    board.save(folder / "2-chalk.png", optimize=True)

    # Ruled paper in uneven light, stored on its side as a phone does.
    photo = Image.new("RGB", (360, 480), "ivory")
    for y in range(20, 480, 44):
        ImageDraw.Draw(photo).line((0, y, 360, y + 9), "lightsteelblue", 2)
    photo.paste("navy", (40, 130), strokes(4, 260))
    light = Image.linear_gradient("L").point([255 - value // 2 for value in range(256)])
    photo = ImageChops.multiply(photo, light.resize(photo.size).convert("RGB"))
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    photo.transpose(Image.Transpose.ROTATE_90).save(folder / "4-photo.jpg", exif=exif)


if __name__ == "__main__":
    main()
