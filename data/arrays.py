"""Names for the arrays that a catalog is held in."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

type Cells = pd.Series[Any]  # one column, as it was read
type Flags = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
