"""Units of measure and currencies, as they are typed beside numbers."""

from typing import NamedTuple

from .names import name_words


class Unit(NamedTuple):
    measures: str
    size: float  # in kilograms, litres, metres and so on


_SPELLINGS = {
    "mass": {
        1e-6: "mg",
        1e-3: "g gm gms gr grm gram grams gramm г",
        1.0: "kg kgs kilo kilos kilogram kilograms кг",
        0.028349523125: "oz ounce ounces",
        0.45359237: "lb lbs pound pounds",
    },
    "volume": {
        1e-3: "ml cc мл",
        1e-2: "cl",
        1e-1: "dl",
        1.0: "l lt ltr litre litres liter liters л",
        0.0295735295625: "floz",
        3.785411784: "gal gallon gallons",
    },
    "length": {
        1e-3: "mm мм",
        1e-2: "cm cms см",
        1.0: "m metre metres meter meters м",
        1e3: "km",
        0.0254: 'in inch inches "',
        0.3048: "ft foot feet",
    },
    "share": {1e-2: "% pct percent percentage"},
    "count": {1.0: "pc pcs piece pieces pack packs pk ct count unit units ea each items stk"},
    "data": {1e-6: "kb", 1e-3: "mb", 1.0: "gb", 1e3: "tb"},
    "power": {1.0: "w watt watts", 1e3: "kw"},
    "voltage": {1.0: "v volt volts"},
    "charge": {1e-3: "mah", 1.0: "ah"},
    "frequency": {1.0: "hz", 1e3: "khz", 1e6: "mhz", 1e9: "ghz"},
    "days": {1.0: "day days", 7.0: "week weeks", 30.4375: "month months", 365.25: "year years"},
    "hours": {1 / 60: "min mins minutes", 1.0: "h hr hrs hour hours"},
}
UNITS = {
    spelling: Unit(measures, size)
    for measures, sizes in _SPELLINGS.items()
    for size, spellings in sizes.items()
    for spelling in spellings.split()
}

_CURRENCY_SIGNS = set("$¢£¤¥֏؋৳฿៛₡₦₩₪₫€₭₮₱₲₴₵₸₹₺₼₽₾")
_CURRENCY_WORDS = (
    "aed ars aud bdt bgn bhd brl cad chf clp cny cop czk dkk dzd egp eur gbp ghs hkd huf idr ils "
    "inr iqd isk jod jpy kes krw kwd kzt lkr mad mxn myr ngn nok npr nzd omr pen php pkr pln qar "
    "rmb ron rsd rub sar sek sgd thb tnd try twd uah usd vnd zar rs rp rm kr zł kč lei tl fr sfr "
    "euro euros dollars руб грн 円 元 원 دإ رس درهم ريال"
)
_CURRENCIES = frozenset(_CURRENCY_WORDS.split())


def is_currency(word: str) -> bool:
    return word in _CURRENCIES or (0 < len(word) <= 3 and not _CURRENCY_SIGNS.isdisjoint(word))


def unit_in_name(name: str) -> Unit | None:
    """The unit that ends a name such as ``weight_g`` or ``Length (cm)``."""
    words = name_words(name)
    unit = UNITS.get(words[-1]) if words else None
    return unit if unit and (len(words) > 1 or len(words[0]) > 2) else None
