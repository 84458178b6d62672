# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 15
#
# A value that lies 0.2 steps above a code reaches the next code if its fraction is 0.8 or more.
# That happens one time in five. Use `floor`, not a cast to an integer. A cast rounds towards 0, so
# it would round negative values up.

# %%
import numpy as np
from numpy.typing import NDArray

import tiny

Floats = NDArray[np.float32]


def stochastic_codes(
    values: Floats, fractions: Floats, grid: tiny.Quantization
) -> NDArray[np.int64]:
    """Returns a code for each value. `fractions` has a random number in [0, 1) for each value."""
    codes = np.floor(values / grid.scale + fractions) + grid.zero_point
    return np.asarray(np.clip(codes, grid.min_code, grid.max_code), np.int64)
