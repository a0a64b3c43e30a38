# A Kalman filter of position and velocity in three dimensions.
# %% setup
import numpy as np

rng = np.random.default_rng(6)
F = np.eye(6) + 0.1 * np.eye(6, k=3)
H, Q, R = np.eye(3, 6), 0.01 * np.eye(6), 0.5 * np.eye(3) + 0.1
readings = np.cumsum(rng.normal(size=(30_000, 3)), axis=0)


# %% define
def track(readings):
    x, P, path = np.zeros(6), np.eye(6), np.empty((len(readings), 6))
    for k, z in enumerate(readings):
        x = F @ x
        P = F @ P @ F.T + Q
        S = H @ P @ H.T + R
        K = P @ H.T @ np.linalg.inv(S)
        x = x + K @ (z - H @ x)
        P = (np.eye(6) - K @ H) @ P
        path[k] = x
    return path


# %% call
result = track(readings)
# %% numba
from numba import njit


@njit(fastmath=True, inline="always")
def nb_mm(A, B, C, n, m, p):
    for i in range(n):
        for j in range(p):
            s = 0.0
            for k in range(m):
                s += A[i, k] * B[k, j]
            C[i, j] = s


@njit(fastmath=True, error_model="numpy")
def nb_track(readings, F, FT, H, HT, Q, R):
    x, y, P, path = np.zeros((6, 1)), np.zeros((6, 1)), np.eye(6), np.empty((len(readings), 6))
    A, B, PH, K, S, V, e = (
        np.empty((6, 6)),
        np.empty((6, 6)),
        np.empty((6, 3)),
        np.empty((6, 3)),
        np.empty((3, 3)),
        np.empty((3, 3)),
        np.empty((3, 1)),
    )
    for t in range(len(readings)):
        nb_mm(F, x, y, 6, 6, 1)
        nb_mm(F, P, A, 6, 6, 6)
        nb_mm(A, FT, B, 6, 6, 6)
        for i in range(6):
            for j in range(6):
                B[i, j] += Q[i, j]
        nb_mm(B, HT, PH, 6, 6, 3)
        nb_mm(H, PH, S, 3, 6, 3)
        for i in range(3):
            for j in range(3):
                S[i, j] += R[i, j]
        for i in range(3):
            for j in range(3):
                V[j, i] = (
                    S[(i + 1) % 3, (j + 1) % 3] * S[(i + 2) % 3, (j + 2) % 3]
                    - S[(i + 1) % 3, (j + 2) % 3] * S[(i + 2) % 3, (j + 1) % 3]
                )
        d = 1 / (S[0, 0] * V[0, 0] + S[0, 1] * V[1, 0] + S[0, 2] * V[2, 0])
        for i in range(3):
            for j in range(3):
                V[i, j] *= d
        nb_mm(PH, V, K, 6, 3, 3)
        nb_mm(H, y, e, 3, 6, 1)
        for i in range(3):
            e[i, 0] = readings[t, i] - e[i, 0]
        nb_mm(K, e, x, 6, 3, 1)
        nb_mm(K, H, A, 6, 3, 6)
        for i in range(6):
            path[t, i] = x[i, 0] = x[i, 0] + y[i, 0]
            for j in range(6):
                A[i, j] = (i == j) - A[i, j]
        nb_mm(A, B, P, 6, 6, 6)
    return path


def run():
    return nb_track(readings, F, F.T.copy(), H, H.T.copy(), Q, R)
