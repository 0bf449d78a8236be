"""Many attributes in one cell, such as Magento's ``material=Wool,pattern=Solid``."""

import math
import re

import pandas as pd
import pyarrow.compute as pc

from ...backend.host.hashing import Hashes
from ..arrays import Cells, Integers
from ..labels.leaks import restatement
from ..subsampling import subsample
from ..values.cells import as_strings
from ..values.hints import names_a_category, names_a_code, names_a_taxonomy
from .text import TextEncoder

_KEY = r"[^\W\d][\w .()/-]{0,50}"
_PAIR = re.compile(rf"(?:^|[,;|&\n])\s*({_KEY})=>?([^,;|&\n]*)")
_PROBE = 200


class AttributesEncoder(TextEncoder):
    """Read as text, in which each key and its value are a pair of words."""

    kind = "attributes"
    gives_away = math.inf  # a supplier sends them with the product, however much they tell
    may_be_title = False

    @classmethod
    def recognise(cls, cells: Cells) -> str | None:
        if not pd.api.types.is_string_dtype(cells.dtype):
            return None
        strings = as_strings(subsample(cells, 20 * _PROBE))
        filled = subsample(strings.filter(pc.not_equal(strings, "")), _PROBE).to_pylist()
        is_mostly = sum(bool(_PAIR.match(cell)) for cell in filled) > 0.8 * len(filled)
        return "attributes, as key=value" if is_mostly and len(set(filled)) > 1 else None

    def may_link(self, cells: Cells) -> bool:
        return False

    def leak(self, cells: Cells, labels: Integers, products: Hashes) -> str | None:
        pairs = [dict(_PAIR.findall(cell)) for cell in as_strings(cells).to_pylist()]
        for key in sorted(set().union(*pairs)):
            if names_a_taxonomy(key) or names_a_code(key):
                values = pd.Series([each.get(key, "") for each in pairs], dtype="str", name=key)
                if restatement(values, labels, products, any_level=names_a_category(key)):
                    return f'its "{key}" restates the label'
        return None
