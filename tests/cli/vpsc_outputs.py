"""Reads VPSC's output files."""

import numpy as np


def blocks(path):
    """The tables of a file, each as a dictionary of columns. A column without a heading is left out."""
    tables = []
    for line in path.read_text().splitlines():
        words = line.split()
        if words and words[0][0].isalpha():
            tables.append((words, []))
        elif words:
            tables[-1][1].append([float(word) for word in words])
    return [dict(zip(names, np.array(rows).T, strict=False)) for names, rows in tables]


def last_texture(path):
    """The ellipsoid's axes, Bunge's matrices g, and the weights."""
    lines = path.read_text().split("TEXTURE AT")[-1].splitlines()
    rows = np.loadtxt(lines[4:], ndmin=2)
    turns = []
    for angles, (i, j) in zip(np.radians(rows[:, :3].T), [(0, 1), (1, 2), (0, 1)], strict=True):
        turn = np.tile(np.eye(3), (len(rows), 1, 1))
        turn[:, i, i] = turn[:, j, j] = np.cos(angles)
        turn[:, i, j], turn[:, j, i] = np.sin(angles), -np.sin(angles)
        turns.append(turn)
    return np.array(lines[1].split()[:3], float), turns[2] @ turns[1] @ turns[0], rows[:, 3]


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip((np.einsum("gij,gij->g", a, b) - 1) / 2, -1, 1)))
