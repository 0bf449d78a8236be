"""What a column's name says about its contents."""

import re

from .names import name_key, name_words
from .units import unit_in_name

_ID = r"id|ids|identifier|uuid|guid|key|code|codigo|código|cod|nr|no|number|ref|reference|référence"
_PRODUCT_ID = r"sku|ean|upc|gtin|asin|isbn|mpn|barcode|handle|slug"
_PRODUCT = r"product|item|article|variant|listing|artikel|produit|producto|produto"
_CATEGORY = r"categor|kategor|taxonom|breadcrumb|department"
_TAXONOMY = re.compile(rf"{_CATEGORY}|\b(sub)?(class|type|group|dept|aisle|family)\b")
_TITLE = re.compile(rf"(({_PRODUCT}|sku)?(display)?(title|name|titel|nom|nombre|nome))|{_PRODUCT}")
_PROSE = re.compile(r"\b(description|desc|tags|keywords|body|summary|text)\b|title$")
_MEASUREMENT = re.compile(
    r"price|preis|pre[cç][io]|prix|cost|amount|sales|weight|gewicht|peso|poids|length|width|height|"
    r"depth|size|volume|area|capacity|power|volt|watt|quantity|qty|count|stock|rating|year|\bage\b"
)
_DATE = re.compile(r"\b(date|datum|fecha|added|created|updated|modified|launched|released)\b")
_BRAND = re.compile("brand|vendor|manufacturer|maker|supplier|seller|marke|marca|marque", re.I)


def _spaced(name: str) -> str:
    return " ".join(name_words(name))


def names_a_product_id(name: str) -> bool:
    ending = rf"(?<!per )\b({_PRODUCT_ID})( ({_ID}))?$|\b({_PRODUCT}) ?({_ID}|nummer)$"
    return bool(re.search(ending, _spaced(name)))


def names_a_title(name: str) -> bool:
    return bool(_TITLE.fullmatch(name_key(name)))


def names_a_taxonomy(name: str) -> bool:
    return bool(_TAXONOMY.search(_spaced(name)))


def names_a_category(name: str) -> bool:
    """A "type" or a "group" may be a plain attribute, but these are not."""
    return bool(re.search(_CATEGORY, name.casefold()))


def names_a_measurement(name: str) -> bool:
    return bool(_MEASUREMENT.search(_spaced(name)) or unit_in_name(name))


def names_a_code(name: str) -> bool:
    return bool(
        re.search(rf"\b({_ID}|zip|postcode)$|^(id|cod|codigo|código)\b|nummer$", _spaced(name))
    )


def names_prose(name: str) -> bool:
    return names_a_title(name) or bool(_PROSE.search(_spaced(name)))


def names_a_date(name: str) -> bool:
    return bool(_DATE.search(_spaced(name)))


def names_a_brand(name: str) -> bool:
    return bool(_BRAND.search(name)) and not names_a_taxonomy(name)
