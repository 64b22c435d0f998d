"""What all plots share."""

import io
import os
from collections.abc import Mapping
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ocperception.formats.files import write_atomically
from ocperception.formats.outputs import check_output_file
from ocperception.formats.paths import check_suffix


def png(figure: Figure) -> bytes:
    return _encoded(figure, "png")


def plot_path(path: str | os.PathLike[str], overwrite: bool) -> Path:
    """`path`, if a plot may be written there. Call it before the work."""
    check_output_file(file := check_suffix(path, ".png", ".pdf", ".svg"), overwrite)
    return file


def write_plot(path: str | os.PathLike[str], figure: Figure, overwrite: bool) -> None:
    """As PNG, PDF or SVG, by the file's name."""
    file = plot_path(path, overwrite)
    write_atomically(file, _encoded(figure, file.suffix[1:].lower() or "png"))


def _encoded(figure: Figure, form: str) -> bytes:
    picture = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}):  # Many conferences refuse the default, Type 3.
        figure.savefig(picture, format=form, dpi=100)
    return picture.getvalue()


def plain(text: str) -> str:
    """`text`, with nothing that matplotlib would take for a formula."""
    return text.replace("$", r"\$")


def draw_against_floor(axes: Axes, shares: Mapping[str, float], noise_floor: float | None) -> None:
    """A bar for each name, from the top, and a line at the noise floor."""
    axes.barh(range(len(shares)), list(shares.values()), tick_label=list(map(plain, shares)))
    if noise_floor is not None:
        axes.axvline(noise_floor, color="black", linestyle="--", label="Noise floor")
        axes.legend(loc="lower right")
    axes.invert_yaxis()
    axes.set_xlim(0, max(0.05, noise_floor or 0, *shares.values()) * 1.05)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
