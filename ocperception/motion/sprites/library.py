"""The sprites that recur in motion masks. They split merged blobs and steady the boxes of changing poses.

This serves training alone: a trained detector keeps none of it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ocperception.motion.blobs import CLEAR, Blob, cut_blobs
from ocperception.motion.settings import DEFAULT_THRESHOLDS, TeacherSettings
from ocperception.motion.sprites.matching import best_overlap, best_part, outlined_place, pixel_list
from ocperception.motion.sprites.parts import is_long

_MAX_CANDIDATES = 50_000
_MAX_SPRITES = 600
"""That a blob is compared with."""
_MIN_ROAMING_PLACES, _TRAVELLED_PLACES = 3, 12
_FIXED_ODDS = 0.15
_SAME_BODY_SHARE = 0.55
"""Sprites that are equal in more of their pixels are poses of one body."""
_MIN_PLACES = 20
"""New blobs of one size, each in another place, that make it the size of one changing object."""
_MIN_ADDITION, _MIN_TELLING, _MAX_REMEMBERED = 24, 16, 1024
"""Pixels."""
_MAX_PEELED = 48
"""Sprites that are looked for in a blob which no few sprites make up."""


@dataclass(eq=False)
class Sprite:
    colors: np.ndarray
    places: set[tuple[int, int]] = field(default_factory=set)
    sightings: dict[int, int] = field(default_factory=dict)
    """The stacks that show it, and a frame of each."""
    body: tuple[int, int, int, int] = (0, 0, 0, 0)
    """The object's box relative to the sprite's corner: its most common pose's, so a limb does not move it."""
    family: int = -1
    """Shared by the poses of one body."""
    roams: bool = False
    """Whether it was seen in so many places that it may be anywhere."""

    @cached_property
    def pixels(self) -> np.ndarray:
        return pixel_list(self.colors)

    @cached_property
    def palette(self) -> frozenset[int]:
        return frozenset(self.pixels[:, 2].tolist())

    @cached_property
    def is_plain(self) -> bool:
        """A one-coloured rectangle fits in many places by chance."""
        return len(self.palette) == 1 and len(self.pixels) == self.colors.size

    @property
    def travels(self) -> bool:
        """Whether it has many places, or for a rare one, a new place most of the time."""
        return len(self.places) >= min(_TRAVELLED_PLACES, max(2, len(self.sightings) / 2))

    def box_at(self, x: int, y: int) -> tuple[int, int, int, int]:
        return x + self.body[0], y + self.body[1], x + self.body[2], y + self.body[3]


Part = tuple[Sprite, int, int]
"""A sprite and its `x, y` within a blob."""


class SpriteLibrary:
    def __init__(
        self, sightings: Iterable[tuple[int, int, Blob]], settings: TeacherSettings = DEFAULT_THRESHOLDS
    ) -> None:
        """Learn from `(stack, time, blob)` triples."""
        self._settings = settings
        candidates: dict[tuple[int, bytes], Sprite] = {}
        counts: Counter[tuple[int, bytes] | None] = Counter()
        places_of_size = defaultdict[tuple[int, ...], set[tuple[int, int]]](set)
        for stack, time, blob in sightings:
            key = blob.key
            if key not in candidates and len(candidates) < _MAX_CANDIDATES:
                candidates[key] = Sprite(blob.colors)
                places_of_size[blob.colors.shape].add((blob.x, blob.y))
            if key in candidates:
                candidates[key].places.add((blob.x, blob.y))
                candidates[key].sightings.setdefault(stack, time)
            counts[key if key in candidates else None] += 1
        recurring = sorted(
            (item for item in candidates.items() if len(item[1].sightings) > 1),
            key=lambda item: (-len(item[1].places), -len(item[1].sightings)),
        )[: 2 * _MAX_SPRITES]

        # A recording's stacks overlap, so a mere second sighting may be the same frame.
        repeated = sum(counts[key] for key, sprite in recurring if len(sprite.sightings) > 2)
        self.recurring_share = repeated / max(counts.total(), 1)
        self._steady_sizes = {size for size, places in places_of_size.items() if len(places) >= _MIN_PLACES}
        self.sprites: list[Sprite] = []
        self._known: dict[tuple[int, bytes], list[Part]] = {}
        self._partly_known: dict[tuple[int, bytes], tuple[list[Part], np.ndarray]] = {}
        for key, sprite in sorted(recurring, key=lambda item: len(item[1].pixels)):  # Parts come before wholes.
            parts, complete = self._split(sprite)
            if complete and not self._is_wider_form(sprite, parts):
                self._known[key] = parts
            else:
                self._known[key] = [(sprite, 0, 0)]
                sprite.roams = len(sprite.places) >= _MIN_ROAMING_PLACES
                self.sprites.append(sprite)
        self._detach_additions()
        self.sprites.sort(key=lambda sprite: (-len(sprite.places), -len(sprite.sightings)))
        for index in range(len(self.sprites)):
            self._find_body(index)
        telling = [own for own in self.sprites if own.roams and not own.is_plain and len(own.pixels) >= _MIN_TELLING]
        self._telling = sorted(telling[:_MAX_SPRITES], key=lambda sprite: -len(sprite.pixels) * len(sprite.places))
        families = np.array([sprite.family for sprite in self.sprites], int)
        travels = np.bincount(families, [sprite.travels for sprite in self.sprites]) > 0
        self.odds = (np.where(travels, 1, _FIXED_ODDS) * np.bincount(families).clip(1) ** -0.5)[families]
        """Of being drawn. A body with many poses does not crowd out the others, nor do a score's many shapes."""
        self._chances = self.odds.cumsum()

    def _detach_additions(self) -> None:
        """A patch that a fixed thing gains in a new colour, as a house does its door, is an object of its own."""
        fixed = [sprite for sprite in self.sprites if len(sprite.places) == 1]
        bare = {(*sprite.places, sprite.colors.shape, sprite.palette): sprite for sprite in fixed}
        for sprite in fixed:
            [(left, top)] = sprite.places
            for color in sorted(sprite.palette):
                if (base := bare.get(((left, top), sprite.colors.shape, sprite.palette - {color}))) is None:
                    continue
                blobs = cut_blobs(sprite.colors, sprite.colors == color)
                added = Sprite(blobs[0].colors, {(left + blobs[0].x, top + blobs[0].y)}, sprite.sightings)
                if len(blobs) == 1 and _MIN_ADDITION <= len(added.pixels) < len(base.pixels) / 4:
                    self._known[Blob(0, 0, sprite.colors).key] = [(base, 0, 0), (added, blobs[0].x, blobs[0].y)]
                    self.sprites[self.sprites.index(sprite)] = added
                    break

    def join_recolored(self, scenery: set[int]) -> None:
        """Sprites of one shape that take their colour from the scenery, as each maze's pills do, are one family."""
        first: dict[tuple[int, bytes], int] = {}
        joined: dict[int, int] = {}
        for sprite in self.sprites:
            if len(sprite.palette) == 1 and sprite.palette <= scenery:
                shape = sprite.colors.shape[1], (sprite.colors != CLEAR).tobytes()
                joined.setdefault(sprite.family, first.setdefault(shape, sprite.family))
        for sprite in self.sprites:
            sprite.family = joined.get(sprite.family, sprite.family)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Indices of sprites, however rare."""
        return self._chances.searchsorted(rng.random(count) * self._chances[-1])

    def explain(self, blob: Blob) -> tuple[list[Part], np.ndarray | None]:
        """The sprites in `blob`, and the colours that they leave unexplained, if any."""
        key = blob.key
        if key in self._known:
            return self._known[key], None
        if key in self._partly_known:
            return self._partly_known[key]
        whole, has_room = (
            Sprite(blob.colors, {(blob.x, blob.y)}),
            len(self._known) + len(self._partly_known) < _MAX_CANDIDATES,
        )
        parts, complete = ([], False) if is_long(blob.colors, self._settings.max_sprite_side) else self._split(whole)
        if complete:
            self._known |= {key: parts} if has_room else {}
            return parts, None
        found = self._peel(whole)
        self._partly_known |= {key: found} if has_room and blob.colors.size <= _MAX_REMEMBERED else {}
        return found

    def _peel(self, whole: Sprite) -> tuple[list[Part], np.ndarray]:
        """Take the telling sprites off a blob that has more, as a fish on a line or a car at the road's edge has."""
        rest, parts = whole.colors.copy(), []
        for sprite in [own for own in self._telling if own.palette <= whole.palette][:_MAX_PEELED]:
            while (place := outlined_place(rest, sprite.colors, sprite.pixels))[0] >= 0:
                parts.append((sprite, *place))
                rest[sprite.pixels[:, 0] + place[1], sprite.pixels[:, 1] + place[0]] = CLEAR
        return parts, rest

    def is_changing_object(self, blob: Blob) -> bool:
        """Whether a blob that `explain` does not understand is one thing whose look never repeats, such as a fire."""
        return blob.colors.shape in self._steady_sizes

    def _split(self, whole: Sprite) -> tuple[list[Part], bool]:
        """Greedily cover `whole` with known sprites. Returns the parts, and whether they are a full, credible split."""
        height, width = whole.colors.shape
        fitting = [
            sprite
            for sprite in self.sprites[:_MAX_SPRITES]
            if sprite.palette <= whole.palette and sprite.colors.shape[0] <= height and sprite.colors.shape[1] <= width
        ]
        unexplained = whole.colors != CLEAR
        parts: list[Part] = []
        while unexplained.any() and fitting and len(parts) < self._settings.max_sprites_in_blob:
            fits = {s: best_part(whole.colors, unexplained, s.pixels, *s.colors.shape) for s in fitting}
            sprite = max(fits, key=lambda s: (fits[s][0], len(s.places)))
            gain, x, y = fits[sprite]
            if not gain:
                break
            rows, columns, colors = sprite.pixels.T
            unexplained[rows + y, columns + x] &= whole.colors[rows + y, columns + x] != colors
            parts.append((sprite, x, y))
            fitting = [s for s in fits if fits[s][0]]
        return parts, not unexplained.any() and self._is_credible(whole, [part[0] for part in parts])

    @staticmethod
    def _is_credible(whole: Sprite, parts: list[Sprite]) -> bool:
        """A sprite is not made of its own clipped pieces, which are seen in fewer places than it is."""
        widespread = [len(part.places) > len(whole.places) for part in parts]
        alike = [part for part in parts if any(other is not part and other.palette & part.palette for other in parts)]
        if alike or len(set(parts)) < len(parts):
            return all(widespread) and not any(part.is_plain for part in parts)
        return len(parts) > 1 and any(widespread)

    @staticmethod
    def _is_wider_form(whole: Sprite, parts: list[Part]) -> bool:
        """Whether overlapping sprites only happen to make up `whole`, as two small ice floes do a large one."""
        overlap = sum(part.colors.size for part, _, _ in parts) > whole.colors.size
        return overlap and len(whole.palette) == 1 and len(whole.places) >= _MIN_PLACES

    def _find_body(self, index: int) -> None:
        """Take over the box and the family of the more common sprite that this one most resembles."""
        sprite = self.sprites[index]
        height, width = sprite.colors.shape
        sprite.body, sprite.family = (0, 0, width, height), index
        if sprite.is_plain:
            return
        best = _SAME_BODY_SHARE
        for other in self.sprites[: min(index, 100)]:
            smaller, larger = sorted((len(sprite.pixels), len(other.pixels)))
            if other.is_plain or not other.roams or not other.palette & sprite.palette or smaller < best * larger:
                continue
            equal, x, y = best_overlap(sprite.colors, other.pixels, *other.colors.shape)
            if equal / larger > best:
                best = equal / larger
                same_frame = other.body == (0, 0, width, height) and other.colors.shape == (height, width)
                sprite.body = other.body if same_frame else other.box_at(x, y)
                sprite.family = other.family
