"""PyTorch on a GPU: fused Adam, with the whole step replayed as a CUDA graph."""

from functools import cache
from itertools import pairwise

import torch
from torch.nn import functional

from .gpu_timing import is_marked
from .measure import timed


def captured(work):
    """``work`` as a CUDA graph, after one warm-up call; and its result."""
    stream, graph = _stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
        graph.capture_begin()  # torch.cuda.graph would also empty the allocator's cache
        result = work()
        graph.capture_end()
    torch.cuda.current_stream().wait_stream(stream)
    return graph, result


_stream = cache(torch.cuda.Stream)


def _epochs(step, count, batch, epochs, mark, as_graph=True):
    rows = torch.arange(batch, device="cuda")
    graph, loss = captured(lambda: step(rows)) if as_graph else (None, None)
    for epoch in range(1, epochs + 1):
        for chosen in torch.randperm(count, device="cuda").view(-1, batch):
            if graph is None:
                loss = step(chosen)
            else:
                rows.copy_(chosen)
                graph.replay()
        if is_marked(epoch, epochs):
            torch.cuda.synchronize()
            mark()
    return loss.item()


def _dense_loss(parameters, X, y, rows):
    values = X[rows]
    for index in range(0, len(parameters), 2):
        values = functional.linear(
            values.relu() if index else values, *parameters[index : index + 2]
        )
    return functional.cross_entropy(values, y[rows])


def fit_dense(X, y, sizes, batch, epochs, mark, bf16=False):
    layers = [torch.nn.Linear(*shape, device="cuda") for shape in pairwise(sizes)]
    parameters = [parameter for layer in layers for parameter in layer.parameters()]
    X, y = torch.from_numpy(X).cuda(), torch.from_numpy(y).cuda()
    optimizer = torch.optim.Adam(parameters, fused=True, capturable=True, weight_decay=1e-4 / batch)

    def step(rows):
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=bf16, cache_enabled=False):
            loss = _dense_loss(parameters, X, y, rows)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return _epochs(step, len(X), batch, epochs, mark)


def products_alone(sizes, batch):
    """Microseconds for the products of one step, replayed as a graph."""
    values, outputs = ([torch.randn(batch, size, device="cuda") for size in sizes] for _ in "ab")
    weights, gradients = (
        [torch.randn(shape, device="cuda") for shape in pairwise(sizes)] for _ in "ab"
    )

    def multiply():
        for depth, weight in enumerate(weights):
            torch.mm(values[depth], weight, out=outputs[depth + 1])
            torch.mm(values[depth].T, values[depth + 1], out=gradients[depth])
            if depth:
                torch.mm(values[depth + 1], weight.T, out=outputs[depth])

    graph = captured(multiply)[0]

    def replay():
        for _ in range(50):
            graph.replay()
        torch.cuda.synchronize()

    torch.cuda.synchronize()
    return timed(replay, repeats=3)[0] / 50 * 1e6


def fit_text(tokens, values, y, sizes, rates, batch, epochs, mark, as_graph):
    """Sparse gradients cannot be captured, so the graph's are dense."""
    vocabulary, width, classes = sizes
    table = torch.zeros(vocabulary, width, device="cuda")
    bag = torch.nn.EmbeddingBag.from_pretrained(table, False, mode="sum", sparse=not as_graph)
    bias = torch.full((width,), 0.01, device="cuda", requires_grad=True)
    output = torch.nn.Linear(width, classes, device="cuda")
    adam = torch.optim.Adam([bias, *output.parameters()], rates.dense, fused=True, capturable=True)
    history = torch.full((vocabulary, 1), rates.history, device="cuda")
    tokens, values, y = (torch.from_numpy(array).cuda() for array in (tokens, values, y))

    def step(rows):
        adam.zero_grad()
        bag.zero_grad()
        hidden = (bag(tokens[rows], per_sample_weights=values[rows]) + bias).relu()
        loss = functional.cross_entropy(output(hidden), y[rows])
        loss.backward()
        adam.step()
        with torch.no_grad():  # Adagrad with one sum a row, like ours
            if as_graph:
                change = bag.weight.grad
                history.add_(torch.linalg.vector_norm(change, dim=1, keepdim=True) ** 2 / width)
                bag.weight.addcmul_(change, history.rsqrt(), value=-rates.table)
            else:
                gradient = bag.weight.grad.coalesce()
                touched, change = gradient.indices()[0], gradient.values()
                history.index_add_(0, touched, change.square().mean(1, keepdim=True))
                bag.weight.index_add_(
                    0, touched, change * history[touched].rsqrt(), alpha=-rates.table
                )
        return loss.detach()

    return _epochs(step, len(y), batch, epochs, mark, as_graph)
