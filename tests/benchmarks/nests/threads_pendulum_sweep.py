# The fastest swing of a driven pendulum, for a sweep of drives at the top level of a cell.
# %% setup
import math

import numpy as np

drives = np.linspace(0.2, 0.9, 200)
# %% call
peaks = np.zeros(len(drives))
for k, drive in enumerate(drives):
    angle, speed, peak = 0.2, 0.0, 0.0
    for step in range(8000):
        speed += 0.01 * (drive * math.cos(step * 0.01 * 2 / 3) - 0.5 * speed - math.sin(angle))
        angle += 0.01 * speed
        peak = max(peak, abs(speed))
    peaks[k] = peak
result = peaks
# %% numba
from numba import njit, prange


@njit(parallel=True)
def nb_peaks(drives):
    peaks = np.zeros(len(drives))
    for k in prange(len(drives)):
        angle, speed, peak = 0.2, 0.0, 0.0
        for step in range(8000):
            speed += 0.01 * (
                drives[k] * math.cos(step * 0.01 * 2 / 3) - 0.5 * speed - math.sin(angle)
            )
            angle += 0.01 * speed
            peak = max(peak, abs(speed))
        peaks[k] = peak
    return peaks


def run():
    return nb_peaks(drives)
