"""python -m benchmarks [DATA_FOLDER] [--only SUITE ...] [--seeds N]"""

import argparse
import importlib
import os
import warnings
from pathlib import Path

from threadpoolctl import threadpool_info

from .measure import Run

SUITES = ["steps", "linear", "verdicts", "commands", "formats", "scale"]
NEED_DATA = ["text", "numbers", "confidence", "updating", "fresh"]
NEED_GPU = ["gpu_steps", "gpu_text", "gpu_catalogs"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("data", nargs="?", type=Path, help="holds the tasks and the raw exports")
    parser.add_argument("--only", nargs="+", choices=[*SUITES, *NEED_DATA, *NEED_GPU, "gpu"])
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    suites = arguments.only or (NEED_DATA if arguments.data else []) + SUITES
    suites = [each for suite in suites for each in (NEED_GPU if suite == "gpu" else [suite])]
    if arguments.data is None and set(suites) & set(NEED_DATA):
        parser.error(f"{', '.join(NEED_DATA)} need a data folder")
    warnings.simplefilter("ignore")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # or JAX takes most of a GPU's memory
    blas = next(each for each in threadpool_info() if each["user_api"] == "blas")
    print(
        f"NumPy uses {blas['internal_api']} {blas.get('architecture', '')}, {blas['num_threads']} "
        "threads."
    )
    for suite in suites:
        print(f"\n## {suite}", flush=True)
        importlib.import_module(f"benchmarks.{suite}").run(Run(arguments.data, arguments.seeds))


if __name__ == "__main__":
    main()
