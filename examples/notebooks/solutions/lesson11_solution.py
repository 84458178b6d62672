# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 11
#
# The weight with the largest absolute value may be negative. We need no clamp, because the scale is
# chosen so that this weight just fits.

# %%
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Quantized = tuple[NDArray[np.int8], Floats]


def quantize_per_channel(weights: Floats, bits: int) -> Quantized:
    """Each row of `weights` is a filter. Returns codes of that shape, and one scale per row."""
    last = 2 ** (bits - 1) - 1
    scales: Floats = np.abs(weights).max(axis=1) / last
    return np.rint(weights / scales[:, None]).astype(np.int8), scales
