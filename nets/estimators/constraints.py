"""The values that the estimators' arguments may take, in scikit-learn's terms."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, StrOptions

from ...backend.selection import BACKENDS

AT_LEAST_ZERO = [Interval(Real, 0, None, closed="left")]
POSITIVE = [Interval(Real, 0, None, closed="neither")]
FRACTION = [Interval(Real, 0, 1, closed="left")]
COUNT = Interval(Integral, 1, None, closed="left")
SHARED: dict[str, Any] = {
    "max_iter": [COUNT],
    "batch_size": [COUNT],
    "class_weight": [dict, StrOptions({"balanced"}), None],
    "warm_start": ["boolean"],
    "random_state": ["random_state"],
    "backend": [StrOptions(set(BACKENDS)), None],
}
