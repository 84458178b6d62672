# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Solution to lesson 12
#
# With `factor = gamma / sqrt(variance + epsilon)`, the two layers give
#
#     factor * (weights · window + bias - mean) + beta
#     = (factor * weights) · window + (factor * (bias - mean) + beta)

# %%
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Reals = NDArray[np.float64]


class Norm(NamedTuple):
    """Each array has one value for each filter."""

    gamma: Reals
    beta: Reals
    mean: Reals
    variance: Reals
    epsilon: float


def fold(weights: Reals, bias: Reals, norm: Norm) -> tuple[Reals, Reals]:
    """Returns the new weights and bias. Weights are filters x channels x height x width."""
    factor = norm.gamma / np.sqrt(norm.variance + norm.epsilon)
    return weights * factor[:, None, None, None], factor * (bias - norm.mean) + norm.beta
