"""Column names: matching them however they are written, and keeping them distinct."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..errors import CatalogError


@lru_cache(maxsize=2**15)
def name_key(name: object) -> str:
    """Equal for names that differ only in case, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|%", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def positional_name(position: int) -> str:
    return f"column_{position}"


def distinct_names(header: Iterable[object]) -> list[str]:
    """Trim the names, name the blank ones by position, and number the repeats."""
    names, taken = [], set()
    for position, cell in enumerate(header, 1):
        name = base = str(cell).strip() or positional_name(position)
        copy = 1
        while name_key(name) in taken:
            copy += 1
            name = f"{base} ({copy})"
        taken.add(name_key(name))
        names.append(name)
    return names


def quoted(names: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in names[:12]) + (", ..." if len(names) > 12 else "")


def find_column(names: Sequence[str], wanted: str, option: str, where: str = "The table") -> str:
    """The column called ``wanted``, or at that position, counted from 1."""
    by_key = {name_key(name): name for name in names}
    if name_key(wanted) in by_key:
        return by_key[name_key(wanted)]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    close = difflib.get_close_matches(name_key(wanted), by_key, n=1)
    hint = f'Did you mean "{by_key[close[0]]}"?' if close else f"Its columns are {quoted(names)}."
    raise CatalogError(f'{where} has no column "{wanted}". {hint} Name it with {option}.')


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """Names for added columns. The user's own columns keep theirs."""
    keys, names = set(map(name_key, taken)), {}
    for name in wanted:
        free, copy = name, 1
        while name_key(free) in keys:
            copy += 1
            free = f"{name}_{copy}"
        names[name] = free
    return names
