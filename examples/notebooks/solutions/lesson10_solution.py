# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 10
#
# Many outputs of a ReLU are 0. If we counted them, the total would be larger, and we would clip
# more of the other values.

# %%
import numpy as np
from numpy.typing import NDArray


def percentile_top(values: NDArray[np.float64], percentile: float) -> float:
    """Returns the top of the range for a flat array of values that are 0 or more."""
    counts, edges = np.histogram(values[values != 0], bins=4096, range=(0, values.max()))
    spare = counts.sum() * (100 - percentile) / 100
    dropped = np.count_nonzero(np.cumsum(counts[::-1]) <= spare)
    return float(edges[4096 - dropped])
