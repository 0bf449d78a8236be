import os
import subprocess
import sys

import pandas as pd
import pytest
from smartcart.backend import visible_gpus
from smartcart.catalog import load
from smartcart.data.files.cluster import connect

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("gpu")]


@pytest.mark.hardware
@pytest.mark.parametrize("model", ["mlp", "logistic", "perceptron"])
def test_each_model_is_as_accurate_as_on_the_cpu(shell, model):
    shell.ok("generate in.csv --text --rows 4000 --classes 6")
    shell.ok("generate new.csv --text --rows 4000 --classes 6 --seed 1")
    scores = []
    for device in "cpu", "gpu":
        shell.ok(f"train in.csv --model {model} --out {device} --device {device}")
        scores.append(shell.json(f"evaluate {device} new.csv --device {device}")["accuracy"])
    assert scores[1] == pytest.approx(scores[0], abs=0.03 if model == "perceptron" else 0.005)


@pytest.mark.hardware
def test_a_catalog_in_blocks_is_as_accurate_as_on_the_cpu(shell, monkeypatch):
    monkeypatch.setattr("smartcart.data.dataset.spec.SAMPLE_ROWS", 4000)
    shell.ok("generate in.parquet --text --rows 20000 --classes 6")
    cpu, *others = (
        shell.json(f"train in.parquet --out model --device {device}")["accuracy"]
        for device in ("cpu", "gpu", "gpu-tf32", "gpu-bf16")
    )
    assert others == pytest.approx([cpu] * 3, abs=0.005)


@pytest.mark.hardware
def test_a_model_from_a_gpu_predicts_without_cupy(shell, tmp_path):
    shell.ok("generate in.csv --text")
    shell.ok("train in.csv --out model --device gpu")
    shell.ok("predict model in.csv --out gpu.csv --device gpu --explain")
    (tmp_path / "cupy.py").write_text("raise ImportError")  # found first, in the working folder
    command = [sys.executable, "-m", "smartcart.scripts", "predict", "model", "in.csv"]
    subprocess.run([*command, "--out", "cpu.csv"], check=True)
    cpu, gpu = pd.read_csv("cpu.csv"), pd.read_csv("gpu.csv")
    assert (cpu["predicted"] == gpu["predicted"]).mean() > 0.999
    assert (cpu["confidence"] - gpu["confidence"]).abs().max() < 1e-3


@pytest.mark.hardware
def test_the_other_commands_agree_with_the_cpu(shell):
    shell.ok("generate in.csv --rows 1200")
    for line, field, tolerance in (
        ("compare in.csv --report page.html", lambda r: r["models"]["mlp"]["accuracy"], 0.01),
        ("audit in.csv --out suspects.csv", lambda r: r["suspects"], 10),
        ("scale --rows 3000", lambda r: r["sizes"][0]["accuracy"], 0.02),
        ("demo neuron", lambda r: r["train_accuracy"], 0.0),
    ):
        cpu, gpu = (field(shell.json(f"{line} --device {device}")) for device in ("cpu", "gpu"))
        assert gpu == pytest.approx(cpu, abs=tolerance), line


@pytest.mark.hardware
def test_one_seed_gives_the_same_bits(shell):
    shell.ok("generate in.csv --text --rows 8000")
    weights = []
    for name in "first", "second":
        shell.ok(f"train in.csv --out {name} --device gpu")
        members = load(name).trained_.ensemble.members
        weights.append([a.tobytes() for m in members for a in (m.table, *m.weights.arrays())])
    assert weights[0] == weights[1]


def test_a_local_cluster_has_a_worker_for_each_gpu():
    pytest.importorskip("distributed")
    with connect("local", "gpu") as cluster:
        seen = cluster.client.run(os.getenv, "CUDA_VISIBLE_DEVICES")
    assert sorted(seen.values()) == sorted(visible_gpus())


@pytest.mark.hardware
def test_a_cluster_of_gpus_agrees_with_the_cpu(shell):
    pytest.importorskip("distributed")
    shell.ok("generate in.csv --text --rows 4000 --classes 6")
    shell.ok("generate new.csv --text --rows 4000 --classes 6 --seed 1")
    scores = []
    for options in "", "--device gpu --cluster local":
        shell.ok(f"train in.csv --out model {options}")
        scores.append(shell.json(f"evaluate model new.csv {options}")["accuracy"])
    assert scores[1] == pytest.approx(scores[0], abs=0.005)
