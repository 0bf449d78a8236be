"""Files to typed columns to features; splits; synthetic catalogs."""

from .errors import CatalogError, CatalogWarning
from .reading import read_catalog
from .synthetic import SyntheticCatalog, make_catalog

__all__ = ["CatalogError", "CatalogWarning", "SyntheticCatalog", "make_catalog", "read_catalog"]
