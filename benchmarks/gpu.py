"""The GPU path against PyTorch, JAX and the CPU path, in float32 without TF32."""

import tempfile
from functools import partial
from itertools import pairwise, product

import numpy as np
from smartcart.backend import SparseRows, select_device
from smartcart.nets import MLPClassifier
from smartcart.nets.activations import ACTIVATIONS
from smartcart.nets.batches import Examples
from smartcart.nets.dense import Dense
from smartcart.nets.embedding import Embedding, MixedRows
from smartcart.nets.losses import SoftmaxCrossEntropy
from smartcart.nets.network import Network
from smartcart.nets.objective import Objective
from smartcart.nets.optimizers import Adam, RowAdagrad
from smartcart.nets.schedules import Schedule
from smartcart.nets.training import Trainer

from .measure import Run, check, geometric_mean, header, row, timed
from .shell import smartcart
from .steps import SHAPES, fit_jax, fit_pytorch, fitter, problem

BATCHES, STEPS_AN_EPOCH, EPOCHS = (256, 2048, 16_384), 20, 20
TOKENS, TOKENS_A_ROW, WIDTH, CLASSES = 100_000, 60, 256, 130


def fit_pytorch_graph(X, y, sizes, batch, epochs):
    """Fused Adam, with the whole step replayed as a CUDA graph."""
    import torch

    layers = [part for a, b in pairwise(sizes) for part in (torch.nn.Linear(a, b), torch.nn.ReLU())]
    network, X, y = (
        torch.nn.Sequential(*layers[:-1]).cuda(),
        torch.from_numpy(X).cuda(),
        torch.from_numpy(y).cuda(),
    )
    optimizer = torch.optim.Adam(
        network.parameters(), fused=True, capturable=True, weight_decay=1e-4 / batch
    )
    rows, stream, graph = (
        torch.arange(batch, device="cuda"),
        torch.cuda.Stream(),
        torch.cuda.CUDAGraph(),
    )

    def step():
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(X[rows]), y[rows])
        loss.backward()
        optimizer.step()
        return loss

    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        step()
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        loss = step()
    for _ in range(epochs):
        for chosen in torch.randperm(len(X), device="cuda").view(-1, batch):
            rows.copy_(chosen)
            graph.replay()
    return loss.item()


def _whole_and_steady(tool, *arguments):
    """A whole fit in seconds; and a step in microseconds, from what twice the epochs add."""
    (short, result), (long, _) = (
        timed(tool, *arguments, epochs, repeats=2) for epochs in (EPOCHS, 2 * EPOCHS)
    )
    return short, 1e6 * (long - short) / (EPOCHS * STEPS_AN_EPOCH), result


def dense_layers(backend, torch_device):
    tools = {
        "SmartCart": fitter(MLPClassifier, backend=backend),
        "SmartCart, CPU": fitter(MLPClassifier, backend="cpu"),
        "PyTorch": partial(fit_pytorch, device=torch_device),
        "JAX": fit_jax,
    } | ({"PyTorch, graph": fit_pytorch_graph} if torch_device == "cuda" else {})
    print("\nSeconds for a whole fit / microseconds for a steady step.")
    header("Layers, batch", *tools, "Whole fit vs fastest peer")
    ratios = []
    for (sizes, *_), batch in product(SHAPES, BATCHES):
        X, y = problem(sizes, batch * STEPS_AN_EPOCH)
        results = [_whole_and_steady(tool, X, y, sizes, batch) for tool in tools.values()]
        check(abs(results[0][2].loss_ - results[1][2].loss_) < 0.02, f"{sizes}: the losses differ")
        ratios.append(min(whole for whole, *_ in results[2:]) / results[0][0])
        cells = (f"{whole:.2f} / {steady:,.0f}" for whole, steady, _ in results)
        row(f"{'-'.join(map(str, sizes))}, {batch}", *cells, f"{ratios[-1]:.2f}x")
    print(f"\nGeometric mean: {geometric_mean(ratios):.2f}x.")


def _fit_embedding(backend, tokens, y, batch, epochs):
    device, random = select_device(backend), np.random.default_rng(0)
    offsets, ones = np.arange(len(y) + 1) * TOKENS_A_ROW, np.ones(tokens.size, np.float32)
    inputs = MixedRows(np.zeros((len(y), 1)), SparseRows(offsets, tokens.ravel(), ones, TOKENS))
    embedding = Embedding(
        Dense(device.zeros(1, WIDTH), device.zeros(WIDTH) + 0.01), device.zeros(TOKENS, WIDTH)
    )
    output = Dense(device.array(random.normal(0, 0.05, (WIDTH, CLASSES))), device.zeros(CLASSES))
    objective = Objective(
        Network([embedding, ACTIVATIONS["relu"], output]), SoftmaxCrossEntropy(), device
    )
    optimizers = [Adam(objective.flat, device, 1e-3), RowAdagrad(embedding, device, 0.01, 1e-8)]
    trainer, examples = Trainer(objective, optimizers, Schedule()), Examples(device, inputs, y)
    return [
        trainer.run(examples.batches(batch, random.permutation(len(y)))) for _ in range(epochs)
    ][-1]


def _fit_embedding_bag(device, tokens, y, batch, epochs):
    import torch

    bag = torch.nn.EmbeddingBag(TOKENS, WIDTH, mode="sum", sparse=True, device=device)
    torch.nn.init.normal_(bag.weight, std=0.01)
    output = torch.nn.Linear(WIDTH, CLASSES, device=device)
    optimizers = (
        torch.optim.Adam(output.parameters(), fused=True),
        torch.optim.Adagrad(bag.parameters()),
    )
    tokens, y = torch.from_numpy(tokens).to(device), torch.from_numpy(y).to(device)
    for _ in range(epochs):
        for rows in torch.randperm(len(y), device=device).view(-1, batch):
            loss = torch.nn.functional.cross_entropy(output(bag(tokens[rows]).relu()), y[rows])
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
    return loss.item()


def text_layer(backend, torch_device):
    header("Text model, batch", "SmartCart", "EmbeddingBag")
    for batch in BATCHES:
        tokens = (
            TOKENS * np.random.default_rng(0).random((batch * STEPS_AN_EPOCH, TOKENS_A_ROW)) ** 4
        ).astype(np.int32)
        y = tokens[:, 0].astype(np.int64) % CLASSES
        results = [
            _whole_and_steady(tool, tokens, y, batch)
            for tool in (
                partial(_fit_embedding, backend),
                partial(_fit_embedding_bag, torch_device),
            )
        ]
        check(max(loss for *_, loss in results) < np.log(CLASSES), "the text model did not learn")
        row(batch, *(f"{whole:.2f} / {steady:,.0f}" for whole, steady, _ in results))


def run(_: Run) -> None:
    import jax

    select_device("gpu")
    check(
        jax.default_backend() == "gpu", 'JAX sees no GPU. Install "jax[cuda13]" or "jax[cuda12]".'
    )
    jax.config.update("jax_default_matmul_precision", "highest")
    dense_layers("gpu", "cuda")
    text_layer("gpu", "cuda")
    header("10 million rows with titles", "Train, s", "Accuracy")
    with tempfile.TemporaryDirectory() as folder:
        smartcart(folder, "generate in.parquet --text --rows 1e7")
        for device in "cpu", "gpu":
            trained = smartcart(folder, f"train in.parquet --out model --device {device} --json")
            row(device, f"{trained.seconds:.0f}", f"{trained.result['accuracy']:.1%}")
