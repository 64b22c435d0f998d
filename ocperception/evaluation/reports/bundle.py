"""One HTML file that shows what a bundle has learned."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from ocperception.evaluation.detection.quality import SIGNS, quality_warnings
from ocperception.evaluation.detection.tables import detection_rows, level_rows
from ocperception.evaluation.reports.pictures import png_bytes
from ocperception.evaluation.reports.plots import plain, png
from ocperception.evaluation.reports.samples import COMMON_APPEARANCES, ReportSamples
from ocperception.formats.upgrades.report import EARLIER_REPORT
from ocperception.perception.bundle.bundle import Bundle
from ocperception.perception.overlay import draw_objects

REPORT = "report.html"
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; color: #1c1c1c }
table { border-collapse: collapse } td, th { border-bottom: 1px solid #ccc; padding: .3rem .8rem; text-align: left }
img { max-width: 100%; vertical-align: middle } td img { image-rendering: pixelated; margin: 2px }
figure { display: inline-block; margin: 0 2px; text-align: center; font-size: .75rem }
.overlays { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: .5rem }
.verdict { padding: .1rem 1rem; border-left: 6px solid #2a7d2e; background: #edf7ed }
.poor { border-color: #c62828; background: #fdecea }
"""


class _Markup(str):
    """Text that is already HTML."""


def bundle_report(bundle: Bundle, samples: ReportSamples | None) -> str:
    """With nothing to show, it points to `EARLIER_REPORT` for the pictures."""
    quality = bundle.provenance["quality"]
    signs = [[wording, quality[name], least] for name, (wording, least) in SIGNS.items()]
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(bundle.game)} bundle</title><style>{_STYLE}</style>
<h1>{escape(bundle.game)} bundle</h1>
{_verdict(bundle)}
<h2>Classes</h2>
<p>To rename, merge, split or ignore them, edit <code>classes.csv</code> and run <code>ocperception classes</code> on
this folder.</p>
{_bare_classes(bundle) if samples is None else _pictures(bundle, samples)}
<h2>Signs of quality</h2><p>They need no labels, and cannot see an object that motion misses too.</p>
{_table(["Sign", "Percent", "Poor below"], signs)}
{_scores(bundle)}
</html>
"""


def _bare_classes(bundle: Bundle) -> str:
    classes = _table(["Class", "Slots"], ([kind.name, kind.capacity] for kind in bundle.spec.complete.schema.classes))
    return f'{classes}<p>The pictures are in <a href="{EARLIER_REPORT}">the report from training</a>.</p>'


def _pictures(bundle: Bundle, samples: ReportSamples) -> str:
    spec, runtime = bundle.spec.complete, bundle.runtime()
    slots = {kind.name: kind.capacity for kind in spec.schema.classes}
    names = np.array([spec.renamed(name) or f"{name} (ignored)" for name in bundle.ridge.names])
    appearances = {name: np.flatnonzero(names[samples.classes] == name) for name in (*slots, *names.tolist())}
    classes = [
        [
            name,
            slots.get(name),
            samples.objects_a_frame[names == name].sum(),
            _gallery(samples, np.flatnonzero(names == name)),
        ]
        for name in appearances
    ]
    overlays = ""
    for frame in samples.frames:
        found = bundle.network_classifier.label(runtime.propose_one(frame))
        drawn = draw_objects(_dim_hud(frame, bundle), found, class_names=list(slots))
        overlays += _image(drawn, "Play with the objects drawn")
    return f"""{_table(["Class", "Slots", "Objects a held-out frame", "Sprites"], classes)}
<h2>Play</h2><p>The dimmed area is set aside as HUD.</p><div class="overlays">{overlays}</div>
<h2>Encodings</h2><p>A t-SNE map of the distinct appearances. Each class should keep to itself.</p>
{_encoding_map({name: samples.encodings[own[:COMMON_APPEARANCES]] for name, own in appearances.items() if len(own)})}"""


def _scores(bundle: Bundle) -> str:
    if not bundle.scores:
        return ""
    note = "<p>Measured before the classes were edited.</p>" if bundle.spec.renames else ""
    tables = (_table(*own) for own in (level_rows(bundle.scores), detection_rows(bundle.scores)) if own[1])
    return f"<h2>Scores against RAM, in percent</h2>{note}{'<br>'.join(tables)}"


def _dim_hud(frame: np.ndarray, bundle: Bundle) -> np.ndarray:
    x0, y0, x1, y1 = bundle.spec.playfield
    dimmed = frame // 3 + 40
    dimmed[y0:y1, x0:x1] = frame[y0:y1, x0:x1]
    return dimmed


def _verdict(bundle: Bundle) -> str:
    warnings, unseen = quality_warnings(bundle), bundle.unseen_classes
    note = f"<p>No {escape(', '.join(unseen))} was found, so those slots stay empty.</p>" if unseen else ""
    if not warnings:
        return f'<div class="verdict"><p>No sign of trouble. Check the pictures for missed objects.</p>{note}</div>'
    reasons = "".join(f"<li>{escape(warning)}</li>" for warning in warnings)
    return (
        f'<div class="verdict poor"><p><b>Warning: this result looks poor.</b></p><ul>{reasons}</ul>{note}<p>More '
        "steps, livelier play or another <code>--motion</code> source may help. Train into a new folder, or "
        "with <code>--overwrite</code>.</p></div>"
    )


def _gallery(samples: ReportSamples, kinds: np.ndarray) -> _Markup:
    """The sprites of some found classes, each above the number by which a class table can name it."""
    appearances = [appearance for kind in kinds.tolist() for appearance in samples.shown(kind).tolist()]
    pictures = (
        _image(samples.sprites[appearance], f"Seen {samples.counts[appearance]} times", zoom=3)
        for appearance in appearances
    )
    return _Markup("".join(map("<figure>{}<figcaption>{}</figcaption></figure>".format, pictures, appearances)))


def _encoding_map(appearances: dict[str, np.ndarray]) -> str:
    encodings = [encoding for own in appearances.values() for encoding in own]
    if len(encodings) < 4 or len(encodings[0]) < 2:
        return "<p>There are too few distinct appearances for a map.</p>"
    points = TSNE(perplexity=min(15, (len(encodings) - 1) / 3), random_state=0).fit_transform(normalize(encodings))
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    parts = np.split(points, np.cumsum([len(own) for own in appearances.values()])[:-1])
    handles = [
        axes.scatter(part[:, 0], part[:, 1], s=22, color=colormaps["tab10"](index % 10), marker="o^sD"[index // 10 % 4])
        for index, part in enumerate(parts)
    ]
    axes.set(xticks=[], yticks=[])
    figure.legend(handles, list(map(plain, appearances)), loc="outside right upper", fontsize=8)
    return _image(np.asarray(Image.open(io.BytesIO(png(figure)))), "A map of the encodings, coloured by class")


def _image(pixels: np.ndarray, caption: str, zoom: int = 0) -> str:
    width = f' width="{zoom * pixels.shape[1]}"' if zoom else ""
    source = base64.b64encode(png_bytes(Image.fromarray(pixels))).decode()
    return f'<img alt="{caption}" title="{caption}"{width} src="data:image/png;base64,{source}">'


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, _Markup):
            return value
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else escape(str(value))

    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell(value)}</td>' for value in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
