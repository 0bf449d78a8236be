"""How the parts of a model in each format become those of the next.

A part that is itself a record has already become one of today's.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...data.encoders.base import ENCODERS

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
    sizes = (
        np.bincount(label, rows, parts["survey"].target.n_classes) * 5
    )  # up to a fifth was held out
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


def _renamed(**new_names: str) -> Callable[[Parts], Parts]:
    return lambda parts: {new_names.get(name, name): part for name, part in parts.items()}


def _column(parts: Parts) -> Parts:
    """What it had learnt of its cells goes to its encoder."""
    encoder = ENCODERS[parts.pop("kind")].for_column(parts["name"])
    learnt = {name: parts.pop(name) for name in ("convention", "unit", "low", "high")}
    learnt["length"] = parts.pop("width", 1)
    kept = {name: value for name, value in learnt.items() if hasattr(encoder, name)}
    return parts | {"encoder": replace(encoder, **kept)}


def _survey(parts: Parts) -> Parts:
    target = replace(parts.pop("classes"), column=parts["target"])
    return parts | {"target": target}


# For each format: the key of a type, its key in the next format, and the change to its parts.
MIGRATIONS: dict[int, dict[str, tuple[str, Callable[[Parts], Parts]]]] = {
    1: {
        "CatalogClassifier": ("CatalogClassifier", _classifier),
        "ProductKey": ("ProductKey", _product_key),
        "Scaling": ("Scaling", lambda parts: parts | {"gap_share": None}),
        "TrainedModel": ("TrainedModel", _trained_model),
        "Unseen": ("Unseen", lambda parts: parts | {"hashes": (3,) * len(parts["filters"])}),
    },
    2: {
        "Classes": ("Target", lambda parts: {"column": "", "classes": parts["names"]}),
        "Column": ("Column", _column),
        "Memory": ("ReplayBuffer", _renamed()),
        "Scaling": ("Scaling", _renamed(has_gaps="flagged", gap_share="missing_share")),
        "Survey": ("DatasetSpec", _survey),
        "TrainedModel": ("TrainedModel", _renamed(survey="spec", memory="replay_buffer")),
    },
}
