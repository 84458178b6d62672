# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 17
#
# We round every group with all 16 factors at once. The array `tried` has the axes factor, row, group
# and weight. Then each group takes the codes of its best factor.

# %%
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


def codes_in_groups(weights: Floats, size: int) -> NDArray[np.int8]:
    """Returns the int8 codes, in the shape of `weights`. `size` divides the length of a row."""
    scales = np.abs(weights).max(axis=1, keepdims=True) / (7 * 16)
    units = (weights / scales).reshape(len(weights), -1, size)
    factors = np.arange(1, 17).reshape(16, 1, 1, 1)
    tried = np.clip(np.rint(units / factors), -7, 7) * factors
    errors = np.square(tried - units).sum(axis=3, keepdims=True)
    best = np.take_along_axis(tried, errors.argmin(axis=0, keepdims=True), axis=0)
    return np.asarray(best.reshape(weights.shape), np.int8)
