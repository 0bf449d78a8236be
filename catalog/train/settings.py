"""The settings of a training run."""

from dataclasses import dataclass, field

from ...data import CatalogError
from ...data.dataset.selection import ColumnOptions
from ..model.recipes import EFFORTS, MODELS


@dataclass(frozen=True)
class Settings:
    model: str = "mlp"
    effort: str = "balanced"
    precision: float | None = None
    choices: ColumnOptions = field(default_factory=ColumnOptions)
    backend: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value, allowed in ("model", self.model, MODELS), ("effort", self.effort, EFFORTS):
            if value not in allowed:
                raise CatalogError(
                    f'There is no {name} "{value}". Choose from {", ".join(allowed)}.'
                )
        if self.precision is not None and not 0 < self.precision < 1:
            raise CatalogError(
                f"The precision is a share between 0 and 1, such as 0.95, not {self.precision:g}."
            )
