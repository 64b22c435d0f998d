"""A picture of the steps in which each kind is missed most, and each class is most often false."""

from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ocperception.evaluation.layers.plays import Step
from ocperception.evaluation.layers.tally import StepScore

_SCALE, _COLUMNS, _MOST_PANELS, _LINE = 2, 4, 8, 22
_LEGEND = "Red: missed.  Yellow: reported, but no object of play.  Green: reported and real."


class WorstMisses:
    def __init__(self) -> None:
        self._worst: dict[str, tuple[int, StepScore, Step]] = {}
        self._wrong, self._all = Counter[str](), Counter[str]()

    def add(self, score: StepScore, step: Step) -> None:
        due = zip(score.objects, score.credits.found, strict=True)
        shares = [(f"missed: {own.kind.name}", share) for own, share in due if own.is_due]
        reported = zip(score.reported.labels.tolist(), score.credits.real, strict=True)
        shares += [(f"false: {label}", share) for label, share in reported]
        self._all.update(title for title, _ in shares)
        for title, count in Counter(title for title, share in shares if share < 0.5).items():
            self._wrong[title] += count
            if count > self._worst.get(title, (0,))[0]:
                self._worst[title] = count, score, step

    def picture(self) -> Image.Image:
        titles = sorted(self._worst, key=lambda title: -self._wrong[title] / (self._all[title] + 1))[:_MOST_PANELS]
        panels = [_panel(*self._worst[title][1:]) for title in titles]
        width, height = 160 * _SCALE + 4, max((panel.height for panel in panels), default=0) + _LINE
        columns, rows = min(max(len(panels), 2), _COLUMNS), -(-len(panels) // _COLUMNS)
        sheet = Image.new("RGB", (columns * width, _LINE + rows * height), "white")
        canvas, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
        canvas.text((2, 2), _LEGEND if panels else "Nothing was missed, and nothing was false.", "black", font)
        for index, (title, panel) in enumerate(zip(titles, panels, strict=True)):
            x, y = index % _COLUMNS * width, _LINE + index // _COLUMNS * height
            caption = f"{' '.join(title.split())} ({self._wrong[title]} of {self._all[title]})"
            canvas.text((x + 2, y + 3), caption, "black", font)
            sheet.paste(panel, (x, y + _LINE))
        return sheet


def _panel(score: StepScore, step: Step) -> Image.Image:
    shown = step.frames[-1].shown.flatten()
    sprites = [own.sightings[-1] for own in score.objects if own.is_due]
    for sprite in sprites:
        if not (shown[sprite.visible] >> 1 == sprite.color >> 1).any():  # It flickers, and the last frame lacks it.
            shown[sprite.visible] = sprite.color
    rgb = step.frames[-1].palette[shown].reshape(step.screen.shape)
    panel = Image.fromarray(rgb.repeat(_SCALE, axis=0).repeat(_SCALE, axis=1))
    reported = zip(score.reported.boxes, score.credits.real, strict=True)
    boxes = [(box, "lime" if share >= 0.5 else "yellow") for box, share in reported]
    found = zip(score.objects, score.credits.found, strict=True)
    boxes += [(own.sightings[-1].box, "red") for own, share in found if own.is_due and share < 0.5]
    for box, color in boxes:
        ImageDraw.Draw(panel).rectangle((_SCALE * np.array(box) + [-3, -3, 2, 2]).tolist(), outline=color, width=2)
    return panel
