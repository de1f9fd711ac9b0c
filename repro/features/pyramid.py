"""A picture as perceptual colour planes at several scales, with their derivatives."""

from functools import cached_property

import numpy as np

_CODES = np.arange(256) / 255
_LINEAR = np.where(_CODES > 0.04045, ((_CODES + 0.055) / 1.055) ** 2.4, _CODES / 12.92).astype(np.float32)
# Ottosson's Oklab: linear sRGB to cone responses, and their cube roots to lightness and two opponent axes.
_TO_CONES = np.array([[0.4122, 0.5363, 0.0515], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]], np.float32)
_TO_LAB = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]], np.float32
)
_FLARE = 0.004  # Without it the cube root would blow up the noise in shadows.


class Level:
    """One scale. `planes` has the shape (3, height, width): lightness, green-red and blue-yellow."""

    def __init__(self, planes: np.ndarray):
        self.planes = planes
        self.lightness = planes[0]
        padded = pad(planes)
        self.dx = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2]
        self.dy = padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
        self.edge = np.sqrt(self.dx[0] ** 2 + self.dy[0] ** 2)
        light = padded[0]
        self.dxx = light[1:-1, 2:] + light[1:-1, :-2] - 2 * self.lightness
        self.dyy = light[2:, 1:-1] + light[:-2, 1:-1] - 2 * self.lightness
        self.dxy = (light[2:, 2:] + light[:-2, :-2] - light[2:, :-2] - light[:-2, 2:]) / 2

    @cached_property
    def place(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's depth below the top, and its distance from the vertical midline, both from 0 to 1."""
        down, across = ((np.arange(size, dtype=np.float32) + 0.5) / size for size in self.lightness.shape)
        depth, aside = np.broadcast_arrays(down[:, None], np.abs(2 * across - 1))
        return depth, aside

    @cached_property
    def outer(self) -> np.ndarray:
        """True outside the central ellipse that holds a third of the picture, and usually its subject."""
        depth, aside = self.place
        return (depth - 0.5) ** 2 + (aside / 2) ** 2 > 1 / (3 * np.pi)

    def energies(self) -> np.ndarray:
        """Nine maps: edges in three directions, three curvatures, dark and bright spots, and colour edges."""
        dx, dy, spots = self.dx[0], self.dy[0], self.dxx + self.dyy
        diagonal = (np.abs(dx + dy) + np.abs(dx - dy)) / 3
        color = 3 * np.sqrt((self.dx[1:] ** 2 + self.dy[1:] ** 2).sum(axis=0))
        dark, bright = np.maximum(spots, 0), np.maximum(-spots, 0)
        return np.abs([dx, dy, diagonal, self.dxx, self.dyy, self.dxy, dark, bright, color])


def pyramid(image: np.ndarray) -> tuple[Level, Level, Level]:
    """An 8-bit RGB picture at full, half and quarter size."""
    cones = _TO_CONES @ _LINEAR.take(image.reshape(-1, 3).T)
    full = (_TO_LAB @ np.cbrt(cones + _FLARE)).reshape(3, *image.shape[:2])
    half = blur(full, step=2)
    return Level(full), Level(half), Level(blur(half, step=2))


def blur(maps: np.ndarray, step: int = 1) -> np.ndarray:
    """The 3 x 3 binomial filter over the last two axes, keeping every `step`-th row and column."""
    padded = pad(maps)
    rows = padded[..., :-2:step, :] + 2 * padded[..., 1:-1:step, :] + padded[..., 2::step, :]
    return (rows[..., :-2:step] + 2 * rows[..., 1:-1:step] + rows[..., 2::step]) / 16


def pad(maps: np.ndarray) -> np.ndarray:
    """Repeat the edges of the last two axes once."""
    return np.pad(maps, [(0, 0)] * (maps.ndim - 2) + [(1, 1)] * 2, "edge")
