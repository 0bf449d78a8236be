"""The three scikit-learn estimators: their checks, solvers and stopping rules."""
