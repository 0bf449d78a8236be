"""Findings as one self-contained web page."""

import base64
import io
import warnings
from os import PathLike
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from ..data.files.atomic import whole_file
from ..data.values.cells import printable
from .figures import figures, styled
from .findings import tables
from .findings.results import Findings


def _as_image(figure: Figure) -> str:
    drawing = io.BytesIO()
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has the fonts
        figure.savefig(drawing, format="svg", dpi=130, metadata={"Creator": None, "Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()


def write_report(findings: Findings, path: str | PathLike[str], title: str = "SmartCart") -> None:
    """``findings`` is what `compare` returns."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["printable"] = printable
    page = templates.get_template("report.html.jinja").render(
        title=title,
        findings=findings,
        main=findings.models[findings.featured[-1]] if findings.featured else None,
        verdict=getattr(findings, "verdict", ""),
        images={name: _as_image(figure) for name, figure in figures(findings).items()},
        tables=tables,
    )
    with whole_file(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")
