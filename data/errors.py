"""Problems with a user's input."""


class CatalogError(ValueError):
    """Bad input. The message says what was found, where, and what to do."""


class OutputError(CatalogError):
    """Something cannot be written. The input is not at fault."""


class CatalogWarning(UserWarning):
    """Something about the input that was handled, and that its owner should know."""
