"""Fills `page.html` with an explanation. Its script writes all of it as text, never as markup."""

import base64
import json
import math
from dataclasses import dataclass
from importlib import resources
from typing import Any

import numpy as np
from PIL import Image

from ocperception.agents.concepts.decision import Decision, shares
from ocperception.agents.concepts.dependence import dependence_rows, dependence_sentences
from ocperception.evaluation.reports.pictures import png_bytes

_LISTED = 8


@dataclass(frozen=True, kw_only=True)
class Moment:
    """One explained step."""

    step: int
    score: float
    picture: bytes
    """The frame, as a PNG file."""
    boxes: dict[str, list[float]]
    decision: Decision


def png(frame: np.ndarray) -> bytes:
    image = Image.fromarray(frame)
    return png_bytes(image.quantize(256) if image.getcolors(256) else image, optimize=True)


def render_page(summary: dict[str, Any], moments: list[Moment], meanings: dict[str, str], rules: str | None) -> str:
    returns = summary["returns"]
    content = {
        "summary": summary,
        "meanings": meanings,
        "rules": rules,
        "actions": moments[0].decision.action_names if moments else [],
        "returns": returns and {"rows": dependence_rows(returns), "sentences": dependence_sentences(returns)},
        "moments": [_moment(own) for own in moments],
    }
    # With no "<" left, no name can end the script element.
    data = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8").replace("__DATA__", data)


def _moment(moment: Moment) -> dict[str, Any]:
    decision = moment.decision
    objects, concepts = shares(decision.objects), list(shares(decision.concepts).items())[:_LISTED]
    return {
        "step": moment.step,
        "score": moment.score,
        "picture": base64.b64encode(moment.picture).decode(),
        "action": decision.action,
        "values": [None if math.isnan(value) else round(value, 4) for value in decision.values.tolist()],
        "objects": [
            (name, round(share, 3), np.round(moment.boxes[name], 1).tolist()) for name, share in objects.items()
        ],
        "noise": round(decision.noise_floor / (sum(decision.objects.values()) or 1), 3),
        "concepts": [(name, round(share, 3)) for name, share in concepts if share],
        "changes": [(str(change), change.action) for change in decision.counterfactuals[:_LISTED]],
    }
