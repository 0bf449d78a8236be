import os
import signal
from pathlib import Path

import pytest
from smartcart.data import make_catalog

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def parts():
    """Each part holds other classes than the rest."""
    table = make_catalog(8000, 6, text=True, seed=2).sort_values("category")
    Path("parts").mkdir()
    for number in range(8):
        table[1000 * number : 1000 * (number + 1)].to_csv(f"parts/{number}.csv", index=False)


class KillOneWorker(distributed.WorkerPlugin):
    """Kills the first worker to start a task of this name."""

    def __init__(self, task):
        self.task, self.mark = task, Path("killed").resolve()

    def transition(self, key, start, finish, **_):
        if finish == "executing" and self.task in str(key) and not self.mark.exists():
            self.mark.touch()
            os.kill(os.getpid(), signal.SIGKILL)


@pytest.fixture
def kill_during(address):
    import sys

    import cloudpickle

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield lambda task: client.register_plugin(KillOneWorker(task), name="killer")
        client.unregister_worker_plugin("killer")
    assert Path("killed").exists()


def test_predictions_equal_one_process_though_a_worker_dies(shell, parts, address, kill_during):
    shell.ok("predict shop.smartcart parts --out alone.csv")
    kill_during("map_part")
    shell.ok(f"predict shop.smartcart parts --out together.csv --cluster {address}")
    assert Path("together.csv").read_text() == Path("alone.csv").read_text()
    assert shell.json(f"evaluate shop.smartcart parts --cluster {address}") == shell.json(
        "evaluate shop.smartcart parts"
    )


def test_training_matches_one_process_though_a_worker_dies(shell, parts, address, kill_during):
    make_catalog(20_000, 6, text=True, seed=3).to_parquet("test.parquet")
    shell.ok("train parts --out alone")
    kill_during("train")
    shell.ok(f"train parts --out together --cluster {address}")
    alone, together = (
        shell.json(f"evaluate {name} test.parquet")["accuracy"] for name in ("alone", "together")
    )
    assert together > alone - 0.005


def test_a_local_cluster_reports_bad_input_as_usual(shell, parts):
    Path("parts/9.csv").write_text("other,columns\n1,2\n")
    assert "9.csv does not have the same columns" in shell.refusal(
        "predict shop.smartcart parts --out out.csv --cluster local"
    )
