"""Saves a figure for the book."""

import io
from pathlib import Path
from typing import Any

from PIL import Image


def save(figure: Any, path: Path, dpi: float | None = None) -> None:
    """A small palette makes the file a third of the size."""
    picture = io.BytesIO()
    figure.savefig(picture, dpi=dpi)
    Image.open(picture).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)
