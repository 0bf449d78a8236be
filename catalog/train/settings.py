"""What a user asks of a run."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...data.columns.options import ColumnOptions
from ...data.errors import CatalogError
from ..model.recipes import EFFORTS, MODELS


def _check_choice(name: str, value: str, allowed: Sequence[str]) -> None:
    if value not in allowed:
        raise CatalogError(f'There is no {name} "{value}". Choose from {", ".join(allowed)}.')


@dataclass(frozen=True)
class Settings:
    """Those that training, comparing and auditing share."""

    effort: str = "balanced"
    columns: ColumnOptions = field(default_factory=ColumnOptions)
    backend: str = "cpu"
    seed: int = 0

    def __post_init__(self) -> None:
        _check_choice("effort", self.effort, EFFORTS)


@dataclass(frozen=True)
class TrainingSettings(Settings):
    model: str = "mlp"
    precision: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_choice("model", self.model, MODELS)
        if self.precision is not None and not 0 < self.precision < 1:
            raise CatalogError(
                f"The precision is a share between 0 and 1, such as 0.95, not {self.precision:g}."
            )
