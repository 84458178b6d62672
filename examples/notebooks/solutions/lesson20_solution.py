# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 20
#
# Each of the four places in a square is a 1 x 1 convolution of the whole input. Its results go to
# every second row and every second column of the output.

# %%
import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


def deconvolve(codes: Integers, zero_point: int, weights: Integers, bias: Integers) -> Integers:
    """Codes are channels x H x W, and weights are filters x channels x 2 x 2.

    Returns the accumulators, as filters x 2H x 2W.
    """
    _, height, width = codes.shape
    sums = np.zeros((len(weights), 2 * height, 2 * width), np.int64)
    for i in range(2):
        for j in range(2):
            sums[:, i::2, j::2] = np.tensordot(weights[:, :, i, j], codes - zero_point, axes=1)
    return sums + bias[:, None, None]
