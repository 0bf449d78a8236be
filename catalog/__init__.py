"""The job: classify a catalog, compare models on it, and keep the result."""

from .classifier import CatalogClassifier
from .comparison.comparing import Comparison, compare
from .saving.model_file import load, save

__all__ = ["CatalogClassifier", "Comparison", "compare", "load", "save"]
