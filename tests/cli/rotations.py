"""Rotations written from their definitions, to check the command against."""

import numpy as np


def bunge_matrices(degrees):
    """g, which takes sample components to crystal components, for each row of Bunge angles."""
    angles = np.radians(np.atleast_2d(degrees)[:, :3]).T
    (c1, c, c2), (s1, s, s2) = np.cos(angles), np.sin(angles)
    rows = [
        [c1 * c2 - s1 * s2 * c, s1 * c2 + c1 * s2 * c, s2 * s],
        [-c1 * s2 - s1 * c2 * c, -s1 * s2 + c1 * c2 * c, c2 * s],
        [s1 * s, -c1 * s, c],
    ]
    return np.moveaxis(np.array(rows), -1, 0)


def quaternions(degrees):
    first, tilt, last = np.radians(np.atleast_2d(degrees)).T / 2
    cosine, sine = np.cos(tilt), np.sin(tilt)
    plus, minus = first + last, first - last
    return np.array(
        [cosine * np.cos(plus), sine * np.cos(minus), sine * np.sin(minus), cosine * np.sin(plus)]
    ).T


def same_rotations(found, expected, tolerance=1e-6):
    found, expected = bunge_matrices(found), bunge_matrices(expected)
    return found.shape == expected.shape and np.allclose(found, expected, rtol=0, atol=tolerance)


def converted(hpp, *arguments):
    """The rows that the command writes, and what it says."""
    output = hpp("texture", *arguments, "-o", "converted.csv")
    return np.array(hpp.table("converted.csv").tolist()), output
