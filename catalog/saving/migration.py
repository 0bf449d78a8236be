"""How the parts of a model of format 1 become those of today's."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

Parts = dict[str, Any]

# Such a model remembers its products by their titles less these parts.
_VARIANT_PATTERNS = {
    "ending": r"(\s[-–|/]\s[^-–|]{1,25}|\([^()]{1,25}\))\s*$",
    "size and colour": r"\b(xx?x?s|s|m|l|[2-5x]?x?xl|small|medium|large|black|white|red|blue|green|"
    r"yellow|orange|purple|pink|brown|gr[ae]y|navy|beige|silver|gold)\b",
}


def _product_key(parts: Parts) -> Parts:
    return {"variant_pattern": _VARIANT_PATTERNS.get(parts.pop("variant_part"))} | parts


def _trained_model(parts: Parts) -> Parts:
    label, _, rows = parts["scorecard"].confusion.T
    sizes = np.bincount(label, rows, len(parts["survey"].classes)) * 5  # up to a fifth was held out
    return parts | {"safeguards": None, "class_sizes": sizes.astype(np.int64), "effort": ""}


def _classifier(parts: Parts) -> Parts:
    """A later training reset ``model``, and halved each member's steps."""
    trained = parts["trained_"]
    ensemble, updates = trained.ensemble, len(trained.unseen.filters) - 1
    members = tuple(
        replace(member, recipe=replace(member.recipe, steps=member.recipe.steps << updates or 300))
        for member in ensemble.members
    )
    trained = replace(trained, ensemble=replace(ensemble, members=members), effort=parts["effort"])
    return parts | {"trained_": trained, "model": trained.kind}


MIGRATIONS: dict[int, dict[str, Callable[[Parts], Parts]]] = {
    1: {
        "CatalogClassifier": _classifier,
        "ProductKey": _product_key,
        "Scaling": lambda parts: parts | {"gap_share": None},
        "TrainedModel": _trained_model,
        "Unseen": lambda parts: parts | {"hashes": (3,) * len(parts["filters"])},
    }
}
