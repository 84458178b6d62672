"""Tables, for the terminal and for Jupyter. The first row is the heading."""

from collections.abc import Sequence
from html import escape
from typing import TypeAlias

from ._description import LayerSummary, Shape

Rows: TypeAlias = Sequence[Sequence[str]]


def layer_rows(input: Shape, layers: Sequence[LayerSummary]) -> Rows:
    def size(shape: Shape) -> str:
        return "x".join(map(str, shape)) if shape[1:] != (1, 1) else str(shape.channels)

    def cells(counts: Sequence[int]) -> list[str]:
        return [f"{count:,}" if count else "" for count in counts]

    counts = [(x.parameters, x.multiplies, x.weight_bits, x.weight_bytes) for x in layers]
    parameters, multiplies, _, weight_bytes = (sum(row[i] for row in counts) for i in range(4))
    return [
        ["layer", "kind", "output", "parameters", "multiplies", "weight bits", "weight bytes"],
        ["input", "", size(input), "", "", "", ""],
        *([x.name, x.kind, size(x.output), *cells(row)] for x, row in zip(layers, counts)),
        ["total", "", "", *cells([parameters, multiplies, 0, weight_bytes])],
    ]


def text_table(caption: str, rows: Rows, notes: Sequence[str] = ()) -> str:
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    return "\n".join([caption, *lines, *notes])


def html_table(caption: str, rows: Rows, notes: Sequence[str] = ()) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        sides = ["left"] + ["right"] * len(cells)
        return "<tr>{}</tr>".format(
            "".join(
                f'<{tag} style="text-align:{side}">{escape(cell)}</{tag}>'
                for cell, side in zip(cells, sides)
            )
        )

    body = "".join(row(cells, "td") for cells in rows[1:])
    return (
        f"<p>{escape(caption)}</p><table><thead>{row(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"
        + "".join(f"<p>{escape(note)}</p>" for note in notes)
    )
