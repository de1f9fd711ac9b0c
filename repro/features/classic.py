"""Our best features that need no download: colour, texture and layout, and how they vary together.

The blocks and their gains were chosen from 43 candidates on the even-numbered classes of Corel-10K.
"""

import numpy as np

from repro.compiled import compiled
from repro.features import patterns
from repro.features.colors import flat_rgb, quantize
from repro.features.correlogram import autocorrelogram
from repro.features.histogram import histogram
from repro.features.pyramid import Level, blur, pyramid
from repro.images import shrink

# Fixed, because gains fitted to a collection of grey pictures would blow up the noise in the colour blocks.
GAINS = {
    "covariance": 0.74,
    "correlation": 0.16,
    "colors": 0.2,
    "correlogram": 0.08,
    "fine patterns": 0.92,
    "contrast patterns": 0.65,
    "completed patterns": 0.6,
    "color patterns": 0.46,
    "edge layout": 0.68,
    "edge colors": 0.44,
    "roughness": 0.34,
}


def classic(image: np.ndarray) -> np.ndarray:
    """The blocks of `GAINS` side by side, 2,337 values. `scaling.Whitening` brings them down to 256.

    Examples:
        >>> grey = np.full((32, 32, 3), 128, np.uint8)
        >>> classic(grey).shape
        (2337,)
    """
    found = blocks(image)
    return np.concatenate([gain * found[name].ravel() for name, gain in GAINS.items()], dtype=np.float32)


def blocks(image: np.ndarray) -> dict[str, np.ndarray]:
    """Each block by name. Histograms are square-rooted, which makes Euclidean distance Hellinger's."""
    image = shrink(image)
    full, half, quarter = pyramid(flat_rgb(image).reshape(image.shape))
    shares = {
        "colors": histogram(image),
        "correlogram": autocorrelogram(quantize(image), (1, 5)),
        "fine patterns": patterns.binary_patterns(full.lightness, 0.002, patterns.ALL),
        "contrast patterns": patterns.ternary_patterns(half.lightness, 0.03, half.outer),
        "completed patterns": patterns.completed_patterns(half.lightness, 0.002),
        "color patterns": np.array(
            [patterns.binary_patterns(plane, 0.0005, patterns.UNIFORM) for plane in quarter.planes[1:]]
        ),
        "edge layout": _edge_layout(quarter),
        "edge colors": _edge_colors(half),
        "roughness": _roughness(full, half),
    }
    covariance = np.cov(_pixel_descriptions(full, half, quarter), bias=True, dtype=np.float32).astype(float)
    deviations = np.sqrt(covariance.diagonal()) + 1e-3
    return {
        "covariance": _matrix_root(covariance, 4),
        "correlation": _matrix_root(covariance / np.outer(deviations, deviations), 2),
        **{name: np.sqrt(block) for name, block in shares.items()},
    }


def _pixel_descriptions(full: Level, half: Level, quarter: Level) -> np.ndarray:
    """33 rows with a value for each pixel at half size: colour, place, and nine energies at each scale."""
    lightness, red, yellow = half.planes
    chroma = np.sqrt(red**2 + yellow**2)
    stretch = 0.35 / np.sqrt(0.2 * chroma + 1e-3)  # Most colours in photos are dull: spread those out.
    depth, aside = half.place
    coarse = blur(quarter.energies()).repeat(2, axis=1).repeat(2, axis=2)[:, : len(red), : red.shape[1]]
    own = [lightness / 2, 1.2 * stretch * red, stretch * yellow, np.sqrt(chroma), 0.3 * depth, aside / 4]
    energies = np.sqrt(np.concatenate([blur(full.energies(), step=2), blur(half.energies()), coarse]))
    return np.concatenate([own, energies]).reshape(-1, red.size)


def _matrix_root(matrix: np.ndarray, degree: int) -> np.ndarray:
    """The upper triangle of a root of a covariance matrix, as long a vector as the whole root would be."""
    values, vectors = np.linalg.eigh(matrix)
    root = vectors * np.maximum(values, 1e-9) ** (1 / degree) @ vectors.T
    rows, columns = np.triu_indices(len(root))
    return root[rows, columns] * np.where(rows == columns, 1, np.sqrt(2))


def _edge_layout(level: Level) -> np.ndarray:
    """Clear edges by place and direction."""
    direction = np.arctan2(level.dy[0], np.abs(level.dx[0])) / np.pi + 0.5
    return soft_histogram([*level.place, direction], (5, 3, 7), level.edge > 0.05)


def _edge_colors(level: Level) -> np.ndarray:
    """How the colour changes towards the lighter side of an edge, by the edge's strength."""
    red, yellow = (level.dx[1:] * level.dx[0] + level.dy[1:] * level.dy[0]) / (level.edge + 0.02) ** 2
    return soft_histogram([0.5 + 2 * red, 0.5 + 1.5 * yellow, 1.8 * np.sqrt(level.edge)], (7, 7, 3))


def _roughness(full: Level, half: Level) -> np.ndarray:
    """Fine edges, fine spots and coarser edges together, which tells fur from foliage from outlines."""
    edges, spots = np.sqrt(blur(np.abs([full.edge, full.dxx + full.dyy]), step=2))
    return soft_histogram([2.2 * edges, 2 * spots, 2.2 * np.sqrt(blur(half.edge))], (5, 5, 5))


def soft_histogram(
    maps: list[np.ndarray], bins: tuple[int, int, int], counted: np.ndarray | None = None
) -> np.ndarray:
    """The shares of the pixels on a grid from 0 to 1 along three maps, each split among its nearest nodes."""
    points = np.reshape(maps, (3, -1)).astype(np.float32, copy=False)
    kept = points if counted is None else points.compress(counted.ravel(), axis=1)
    return _spread(kept.clip(0, 1) * (np.array(bins, np.float32)[:, None] - 1), bins) / points.shape[1]


@compiled()
def _spread(points: np.ndarray, bins: tuple[int, int, int]) -> np.ndarray:
    counts = np.zeros((bins[0] + 1, bins[1] + 1, bins[2] + 1))
    for point in range(points.shape[1]):
        x, y, z = points[0, point], points[1, point], points[2, point]
        i, j, k = int(x), int(y), int(z)
        for node_x, share_x in ((i, 1 - (x - i)), (i + 1, x - i)):
            for node_y, share_y in ((j, 1 - (y - j)), (j + 1, y - j)):
                counts[node_x, node_y, k] += share_x * share_y * (1 - (z - k))
                counts[node_x, node_y, k + 1] += share_x * share_y * (z - k)
    return counts[:-1, :-1, :-1]
