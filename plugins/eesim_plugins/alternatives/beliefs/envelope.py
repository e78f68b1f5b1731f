"""E max_j (a_j + b_j Z) - max_j a_j for a standard normal Z, exactly. Compiled."""

import math

import numpy as np

from eesim_plugins.general.compiling import FLOAT, array, kernel


@kernel(FLOAT, FLOAT)
def _gain(gap: float, slope: float) -> float:
    """From two lines `gap` apart: slope F(-gap / slope), with F(z) = z Phi(z) + phi(z)."""
    if gap >= 40 * slope:
        return 0.0
    z = gap / slope
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    tail = math.erfc(z / math.sqrt(2)) / 2
    return slope * max(density - z * tail, 0.0)


@kernel(array(1), array(1))
def gains_of_two_lines(gaps: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    return np.array([_gain(gaps[i], slopes[i]) for i in range(len(gaps))])


@kernel(array(1), array(2))
def gains_of_lines(heights: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """For each row of slopes, the sum of the gains between neighbours on the upper envelope."""
    gains = np.zeros(len(slopes))
    kept = np.empty(len(heights), np.intp)
    since = np.empty(len(heights))
    for row in range(len(slopes)):
        b = slopes[row]
        count = 0
        for j in np.argsort(b):
            if count and b[j] == b[kept[count - 1]]:
                if heights[j] <= heights[kept[count - 1]]:
                    continue
                count -= 1
            crossing = -np.inf
            while count:
                top = kept[count - 1]
                crossing = (heights[top] - heights[j]) / (b[j] - b[top])
                if crossing > since[count - 1]:
                    break
                count -= 1
                crossing = -np.inf
            kept[count] = j
            since[count] = crossing
            count += 1
        for k in range(1, count):
            low = kept[k - 1]
            high = kept[k]
            gains[row] += _gain(abs(heights[high] - heights[low]), b[high] - b[low])
    return gains
