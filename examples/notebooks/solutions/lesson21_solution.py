# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 21
#
# The first `argsort` lists the places in a group from the smallest weight to the largest. The
# second turns that list into each weight's *rank*, from 0 to 3. Equal weights get different ranks,
# so each group keeps exactly two weights.

# %%
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]


def two_of_four(weights: Floats) -> Mask:
    """True for the weights that are kept. The length of a row is a multiple of 4."""
    ranks = np.abs(weights).reshape(-1, 4).argsort(axis=1).argsort(axis=1)
    return (ranks >= 2).reshape(weights.shape)
