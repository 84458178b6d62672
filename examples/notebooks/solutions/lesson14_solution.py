# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 14
#
# *local* has the same input as the int8 layer, and the same arithmetic as the float layer. So in
# each of the two comparisons, only one thing differs.

# %%
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def split_noise(
    weights: Floats, bias: Floats, float_input: Floats, int8_input: Floats, output: Floats
) -> tuple[float, float]:
    """Returns the own and the inherited ratio.

    `weights` has one row for each unit. The inputs and `output` have one row for each sample.
    """

    def decibels(reference: Floats, other: Floats) -> float:
        return float(10 * np.log10(np.sum(reference**2) / np.sum((other - reference) ** 2)))

    exact = np.maximum(float_input @ weights.T + bias, 0)
    local = np.maximum(int8_input @ weights.T + bias, 0)
    return decibels(local, output), decibels(exact, local)
