# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 13
#
# `codes == clamped` is the *clip mask*. A value that is less than half a step outside the range is
# rounded into the range. The clamp does not change its code, so it keeps its gradient.

# %%
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]
Pair = tuple[Floats, Floats]


def fake_quantize(values: Floats, gradient: Floats, grid: tiny.Quantization) -> Pair:
    """Returns the rounded values and the gradient for `values`. `gradient` is the output's."""
    codes = np.rint(values / grid.scale) + grid.zero_point
    clamped = np.clip(codes, grid.min_code, grid.max_code)
    return grid.scale * (clamped - grid.zero_point), gradient * (codes == clamped)
