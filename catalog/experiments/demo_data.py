"""Data for the textbook experiments: the user's file, or something that needs no file."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_digits

from ...data import CatalogError, read_catalog
from ...data.arrays import Floats
from ...data.files.file_source import naming
from ...data.labels.target import Target
from ...data.values.names import name_key

Data = tuple[Floats, NDArray[Any]]
_SIDE = 32


def table_and_target(path: Path) -> tuple[pd.DataFrame, Target]:
    """The label is the column called "category" or "label", or else the last one."""
    table = read_catalog(path)
    named = [name for name in table.columns if name_key(name) in ("category", "label")]
    return table, Target((named or list(table.columns))[-1])


def numbers_and_labels(table: pd.DataFrame, target: Target) -> Data:
    """The columns of numbers, with each missing one filled by its column's median."""
    counts = target.count(table)
    target = target.extended(counts)
    target.check_learnable(counts)
    labels = target.labels(table)
    inputs = table[labels >= 0].drop(columns=target.column)
    numbers = inputs.select_dtypes("number").dropna(axis=1, how="all")
    if numbers.empty or len(numbers) < 10:
        raise CatalogError(
            "This experiment needs columns of numbers, and at least 10 labelled rows."
        )
    names = np.array(target.classes)[labels[labels >= 0]]
    return numbers.fillna(numbers.median()).to_numpy(np.float64), names


def from_file(path: Path) -> Data:
    with naming(path):
        return numbers_and_labels(*table_and_target(path))


def _pixels(path: Path) -> NDArray[Any]:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB").resize((_SIDE, _SIDE)))


def _stored_images(path: Path) -> Data:
    if path.is_dir():
        files = [
            file
            for file in sorted(path.glob("[!.]*/[!.]*"))
            if file.suffix.lower() in Image.registered_extensions()
        ]
        return np.array([_pixels(file) for file in files]), np.array(
            [file.parent.name for file in files]
        )
    with np.load(path, allow_pickle=False) as arrays:
        return arrays["X"], arrays["y"].ravel()


def images(path: Path | None) -> Data:
    """Flattened pixels from 0 to 1. Without a path, handwritten threes and eights, enlarged."""
    if path is None:
        digits = load_digits()
        chosen = np.isin(digits.target, (3, 8))
        enlarged = np.kron(digits.images[chosen][..., None], np.ones((1, 4, 4, 3))) / 16
        return enlarged.reshape(len(enlarged), -1), digits.target[chosen]
    wanted = (
        "Give a .npz with the arrays X and y, or a folder with a folder of images for each of two "
        "classes."
    )
    try:
        pixels, labels = _stored_images(path)
    except (OSError, KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise CatalogError(f"{path} cannot be read as images ({error}). {wanted}") from error
    if len(np.unique(labels)) != 2 or len(pixels) != len(labels) or len(labels) < 10:
        raise CatalogError(f"{path} does not hold ten or more images in two classes. {wanted}")
    return pixels.reshape(len(pixels), -1) / 255, labels
