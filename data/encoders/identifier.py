"""Identifiers, such as a SKU or a link."""

from .base import Encoder


class IdentifierEncoder(Encoder):
    kind = "id"
    is_identifier = True
