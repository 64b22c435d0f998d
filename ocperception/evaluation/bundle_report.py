"""One HTML file that shows what a bundle has learned."""

import base64
import io
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from ocperception.core.detections import Detections
from ocperception.data.dataset import STACK, Stacks
from ocperception.evaluation.detection import detection_rows
from ocperception.evaluation.plots import png
from ocperception.evaluation.quality import SIGNS, quality_warnings
from ocperception.perception.bundle import Bundle
from ocperception.perception.overlay import draw_objects

_FRAMES = 400
_OVERLAYS = 6
_SPRITES = 12
_POINTS = 60
"""Of each class, in the encoding map."""
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; color: #1c1c1c }
table { border-collapse: collapse } td, th { border-bottom: 1px solid #ccc; padding: .3rem .8rem; text-align: left }
img { max-width: 100%; vertical-align: middle } td img { image-rendering: pixelated; margin: 2px }
.overlays { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)); gap: .5rem }
.verdict { padding: .1rem 1rem; border-left: 6px solid #2a7d2e; background: #edf7ed }
.poor { border-color: #c62828; background: #fdecea }
"""


class _Markup(str):
    """Text that is already HTML."""


def bundle_report(bundle: Bundle, stacks: Stacks) -> str:
    indices = np.unique(np.linspace(0, len(stacks) - 1, _FRAMES).astype(int)).tolist()
    runtime, classifier = bundle.runtime(), bundle.network_classifier
    shown = indices[len(indices) // (2 * _OVERLAYS) :: max(1, len(indices) // _OVERLAYS)][:_OVERLAYS]
    counts: defaultdict[str, Counter[bytes]] = defaultdict(Counter)
    sprites: dict[bytes, np.ndarray] = {}
    overlays = []
    for index in indices:
        frame = stacks[index][index % STACK]
        found = classifier.label(runtime.propose_one(frame))
        _gather(frame, found, counts, sprites)
        if index in shown:
            overlays.append(_image(draw_objects(_dim_hud(frame, bundle), found), "Play with the objects drawn"))
    classes = [
        [kind.name, kind.capacity, counts[kind.name].total() / len(indices), _gallery(counts[kind.name], sprites)]
        for kind in bundle.spec.complete.schema.classes
    ]
    quality = bundle.provenance["quality"]
    signs = [[wording, quality[name], least] for name, (wording, least) in SIGNS.items()]
    scores = f"<h2>Scores against RAM, in percent</h2>{_table(*detection_rows(bundle.scores))}" if bundle.scores else ""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{escape(bundle.game)} bundle</title><style>{_STYLE}</style>
<h1>{escape(bundle.game)} bundle</h1>
{_verdict(bundle)}
<h2>Classes</h2>
<p>As training found them, in {len(indices)} held-out frames. To rename, merge or ignore them, edit
<code>classes.csv</code> and run <code>ocperception classes</code> on this folder.</p>
{_table(["Class", "Slots", "Objects a frame", "Sprites"], classes)}
<h2>Play</h2><p>The dimmed area is set aside as HUD.</p><div class="overlays">{"".join(overlays)}</div>
<h2>Signs of quality</h2><p>They need no labels, and cannot see an object that motion misses too.</p>
{_table(["Sign", "Percent", "Poor below"], signs)}
{scores}
<h2>Encodings</h2><p>A t-SNE map of the distinct looks. Each class should keep to itself.</p>
{_encoding_map(counts)}
</html>
"""


def _gather(
    frame: np.ndarray, found: Detections, counts: dict[str, Counter[bytes]], sprites: dict[bytes, np.ndarray]
) -> None:
    assert found.encodings is not None
    boxes = (found.boxes.round() + np.array([-1, -1, 1, 1])).clip(0).astype(int).tolist()
    for (x0, y0, x1, y1), label, encoding in zip(boxes, found.labels.tolist(), found.encodings, strict=True):
        counts[label][look := encoding.tobytes()] += 1
        if look not in sprites:
            sprites[look] = frame[y0:y1, x0:x1].copy()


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
        "steps, livelier play or another <code>--motion</code> source may help.</p></div>"
    )


def _gallery(counts: Counter[bytes], sprites: dict[bytes, np.ndarray]) -> _Markup:
    """The commonest looks, then some of the rarer ones."""
    looks = [look for look, _ in counts.most_common()]
    rest = looks[_SPRITES // 2 :]
    chosen = looks[: _SPRITES // 2] + rest[:: max(1, 2 * len(rest) // _SPRITES)][: _SPRITES // 2]
    return _Markup("".join(_image(sprites[look], f"Seen {counts[look]} times", zoom=3) for look in chosen))


def _encoding_map(counts: dict[str, Counter[bytes]]) -> str:
    looks = {name: [look for look, _ in own.most_common(_POINTS)] for name, own in counts.items() if own}
    encodings = [np.frombuffer(look, np.float32) for own in looks.values() for look in own]
    if len(encodings) < 4 or len(encodings[0]) < 2:
        return "<p>There are too few distinct looks for a map.</p>"
    points = TSNE(perplexity=min(15, (len(encodings) - 1) / 3), random_state=0).fit_transform(normalize(encodings))
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    parts = np.split(points, np.cumsum([len(own) for own in looks.values()])[:-1])
    handles = [
        axes.scatter(part[:, 0], part[:, 1], s=22, color=colormaps["tab10"](index % 10), marker="o^sD"[index // 10 % 4])
        for index, part in enumerate(parts)
    ]
    axes.set(xticks=[], yticks=[])
    figure.legend(handles, [name.replace("$", r"\$") for name in looks], loc="outside right upper", fontsize=8)
    return _image(np.asarray(Image.open(io.BytesIO(png(figure)))), "A map of the encodings, coloured by class")


def _image(pixels: np.ndarray, caption: str, zoom: int = 0) -> str:
    picture = io.BytesIO()
    Image.fromarray(pixels).save(picture, "png")
    width = f' width="{zoom * pixels.shape[1]}"' if zoom else ""
    source = base64.b64encode(picture.getvalue()).decode()
    return f'<img alt="{caption}" title="{caption}"{width} src="data:image/png;base64,{source}">'


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        if isinstance(value, _Markup):
            return value
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else escape(str(value))

    head = "".join(f"<th>{escape(title)}</th>" for title in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell(value)}</td>' for value in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
