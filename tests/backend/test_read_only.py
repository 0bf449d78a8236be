import os
import shutil
import subprocess
import sys
from pathlib import Path

import smartcart.backend

CODE = """
import smartcart.nets
print(smartcart.nets.__file__, smartcart.nets.Perceptron().fit([[-1], [1]], [5, 7]).predict([[3]]))
"""


def test_it_runs_where_nothing_can_be_cached(tmp_path):
    """A file in place of each cache folder stops even an administrator from writing there."""
    for name in "backend", "nets":
        source, copy = (
            Path(smartcart.backend.__file__).parents[1] / name,
            tmp_path / "smartcart" / name,
        )
        shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
        for module in list(copy.rglob("__init__.py")):
            module.with_name("__pycache__").touch()
    blocked = tmp_path / "smartcart" / "__init__.py"
    blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    printed = subprocess.check_output(
        [sys.executable, "-c", CODE], cwd=tmp_path, env=os.environ | homes, text=True
    )
    assert printed.split() == [str(tmp_path / "smartcart" / "nets" / "__init__.py"), "[7]"]
    assert not list(tmp_path.rglob("*.nbi"))
