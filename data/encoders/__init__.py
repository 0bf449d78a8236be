"""An encoder for each kind of column. To add a kind, add a file with a subclass of `Encoder`."""

import importlib
import pkgutil

from .base import ENCODERS, Encoder

__all__ = ["ENCODERS", "Encoder"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
