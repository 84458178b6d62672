"""A run as it goes: lines for the log, and in Jupyter a plot."""

import sys
import time
from html import escape
from typing import Any

import numpy as np

from ._description import Task
from ._messages import log, say
from ._results import BatchResult, EpochResult

_WIDTH, _HEIGHT, _LEFT, _TOP, _BOTTOM = 560, 240, 56, 30, 200
_COLOURS = {"training": "#2a7ade", "validation": "#d9730d"}


class Progress:
    def __init__(self, task: Task, plots: bool):
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self.plots = plots and hasattr(shell, "kernel")
        self.task = task
        self.epochs = 1
        self.curves: dict[str, list[tuple[float, float]]] = {name: [] for name in _COLOURS}
        self.plotted = 0, 0.0  # this epoch's batches that the curve has, and their losses' sum
        self.caption = ""
        self.display: Any = None
        self.drawn = 0.0

    def begin(self, epochs: int, stops_by_itself: bool, notes: list[str]) -> None:
        self.epochs = 1 if stops_by_itself else epochs
        say(notes)

    def after_batch(self, batch: BatchResult) -> None:
        if self.plots:
            # The mean loss of the batches since the last point.
            count, total = self.plotted
            self.plotted = batch.batch, batch.batch * batch.mean_loss
            loss = (self.plotted[1] - total) / (batch.batch - count)
            self.curves["training"].append((batch.epoch - 1 + batch.batch / batch.batches, loss))
            self.draw(unless_younger_than=0.5)

    def after_epoch(self, epoch: EpochResult) -> None:
        if self.plotted[0] == 0:
            self.curves["training"].append((epoch.epoch, epoch.loss))
        self.plotted = 0, 0.0
        self.caption = f"epoch {epoch.epoch}: loss {epoch.loss:.4g}"
        if epoch.validation.samples:
            self.curves["validation"].append((epoch.epoch, epoch.validation_loss))
        if epoch.test.samples and self.task == "classify":
            self.caption += f", test accuracy {epoch.test.accuracy:.2%}"
        elif epoch.test.pixels:
            self.caption += f", test mean IoU {epoch.test.mean_iou:.4f}"
        elif epoch.test.tokens:
            self.caption += f", test loss {epoch.test.loss:.4g}"
        elif epoch.test.samples:
            self.caption += f", test MSE {epoch.test.mse:.4g}"
        log.info("%s", self.caption)
        self.draw(unless_younger_than=0.5)

    def draw(self, unless_younger_than: float = 0) -> None:
        if not (self.plots and self.curves["training"]):
            return
        if time.monotonic() - self.drawn < unless_younger_than:
            return
        content = {"image/svg+xml": self.svg(), "text/plain": self.caption}
        if self.display is None:
            self.display = sys.modules["IPython"].display.display(
                content, raw=True, display_id=True
            )
        else:
            self.display.update(content, raw=True)
        self.drawn = time.monotonic()

    def svg(self) -> str:
        curves = {name: np.array(points) for name, points in self.curves.items() if points}
        points = np.concatenate(list(curves.values()))
        end = max(self.epochs, int(np.ceil(points[:, 0].max())))
        low, high = min(0.0, points[:, 1].min()), max(points[:, 1].max(), 1e-30)
        right = _WIDTH - 16

        def text(x: float, y: float, words: str, anchor: str, colour: str = "#333") -> str:
            return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'

        parts = [text(_LEFT, 18, self.caption or "loss", "start")]
        for share in 0, 0.5, 1:
            y = _BOTTOM + share * (_TOP - _BOTTOM)
            parts.append(f'<path d="M{_LEFT} {y}H{right}" stroke="#ddd"/>')
            parts.append(text(_LEFT - 6, y + 4, f"{low + share * (high - low):.3g}", "end"))
        for epoch in range(0, end + 1, -(-end // 8)):
            parts.append(
                text(_LEFT + (right - _LEFT) * epoch / end, _BOTTOM + 16, str(epoch), "middle")
            )
        parts.append(text((_LEFT + right) / 2, _HEIGHT - 6, "epochs", "middle"))
        for row, (name, curve) in enumerate(curves.items()):
            shown = curve[np.linspace(0, len(curve) - 1, min(len(curve), 500)).astype(int)]
            xs = _LEFT + (right - _LEFT) * shown[:, 0] / end
            ys = _BOTTOM + (_TOP - _BOTTOM) * (shown[:, 1] - low) / (high - low)
            line = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys))
            colour = _COLOURS[name]
            parts.append(
                f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
            )
            parts.append(f'<circle cx="{xs[-1]:.1f}" cy="{ys[-1]:.1f}" r="3" fill="{colour}"/>')
            parts.append(text(right, _TOP + 16 + 16 * row, f"{name} loss", "end", colour))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{_HEIGHT}" '
            f'viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" font-size="12">'
            f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
        )
