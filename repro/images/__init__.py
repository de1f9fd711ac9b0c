"""A picture file to upright 8-bit sRGB, so that what looks the same gets the same features."""

from repro.images.loading import UnreadableImage, load_image
from repro.images.sizes import shrink

__all__ = ["UnreadableImage", "load_image", "shrink"]
