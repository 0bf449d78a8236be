"""The examples in the manual run: blocks marked ``python`` or ``sh``, and those in docstrings."""

import doctest
import importlib
import re
from pathlib import Path

import pytest
from smartcart.data import make_catalog
from smartcart.scripts.app import app
from typer.main import get_command

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda page: page.name
)
def test_a_pages_examples_run(shell, page):
    make_catalog(800, text=True).to_csv("products.csv", index=False)
    make_catalog(50, text=True, seed=1).drop(columns="category").to_csv("new.csv", index=False)
    names = {"__name__": __name__}
    for language, example in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(example, page, "exec"), names)
        else:
            for line in example.splitlines():
                shell.ok(line.removeprefix("smartcart "))


@pytest.mark.parametrize(
    "name",
    [
        "nets.estimators.mlp",
        "nets.estimators.logistic",
        "nets.estimators.perceptron",
        "catalog.classifier",
    ],
)
def test_docstring_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"smartcart.{name}"))
    assert attempted > failed == 0


def test_every_option_is_documented():
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    options = {
        name
        for command in get_command(app).commands.values()
        for each in command.params
        for name in each.opts
    }
    assert [name for name in options if name.startswith("--") and name not in manual] == []


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]+)(?:#([\w-]+))?\)", page.read_text("utf-8")):
            target = page.parent / path
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                assert f"#-{anchor}\n" in target.read_text("utf-8").lower().replace(" ", "-")
