"""The motion source for frames of the Atari 2600, whose scenery is drawn in blocks of four columns.

So where the colour changes within a block, one of the two sides is a sprite. That holds however the scenery scrolls,
and for sprites that are large, lie still or have the scenery's colour.
"""

from collections import Counter, defaultdict

import numpy as np
from scipy import ndimage

from ocperception.kernels.compiling import kernel
from ocperception.motion.blobs import pack
from ocperception.motion.scenery.flat_regions import FlatRegions
from ocperception.motion.scenery.noise import find_glitter, is_static
from ocperception.motion.scenery.source import SceneryMode, among

SPRITES, STILL_SPRITES, BLOCKS = 1, 2, 3
_WIDTH, _HEIGHTS, _BLOCK = 160, range(210, 251), 4
_FRAME_WEIGHT = 0.05
"""Of a colour's pixels in the whole frame, against those in its row, as a sign that it is the scenery's."""
_SPRITE_SHARE = 0.4
"""Of a colour's changed pixels, or of a region's. If more are off the grid, the others lie on it by chance."""
_ENDS_WEIGHT = 3
"""Of a colour that has both ends of its row."""
_BUCKETS = 4093
_SPECK_ROWS = 5
PLAYER_WIDTH, _MOST_PIXELS = 8, 1000
_TRAVELLED, _MOST_COPIES = 6, 1.5
"""The rows and the columns in which a thing on the grid must be seen, and how many of it a frame may usually have."""


def is_console(frame_size: tuple[int, ...]) -> bool:
    return frame_size[0] in _HEIGHTS and frame_size[1] == _WIDTH


class ConsoleSprites(SceneryMode):
    """Sprites by their edges, and what changes in the blocks as `SceneryMode` finds it."""

    def fit(self, frames: np.ndarray) -> None:
        super().fit(frames)
        changes, sprites = Counter[int](), Counter[int]()
        places = defaultdict[tuple[int, ...], list[tuple[int, ...]]](list)
        for index, image in enumerate(map(pack, frames)):
            regions, blamed, background = self._parts(image)
            changed = image != background
            for counts, mask in ((changes, changed), (sprites, changed & (blamed > 0))):
                counts.update(
                    dict(zip(*(own.tolist() for own in np.unique(image[mask], return_counts=True)), strict=True))
                )
            spans = ndimage.find_objects(regions.labels + 1)
            for own in np.flatnonzero(regions.shares(changed & (blamed == 0)) * ~regions.is_scenery == 1).tolist():
                corner = (span.start for span in spans[own])
                places[int(regions.colors[own]), *regions.sizes[own].tolist()].append((index, *corner))
        colors = {own for own in sprites if sprites[own] > _SPRITE_SHARE * changes[own]}
        self._off_grid_colors = np.array([*colors | _travelling_colors(places)], np.int32)

    def _parts(self, image: np.ndarray) -> tuple[FlatRegions, np.ndarray, np.ndarray]:
        """Its regions, its runs that are `off_grid`, and its background."""
        regions, lengths = FlatRegions.of(image, self._settings), off_grid(image)
        return regions, lengths, self._background(image, regions.is_scenery.take(regions.labels) & (lengths == 0))

    def _scenery(self, image: np.ndarray, regions: FlatRegions) -> np.ndarray:
        return super()._scenery(image, regions) & (off_grid(image) == 0)

    def mask(self, stack: np.ndarray, time: int) -> np.ndarray:
        return self.layers(stack, time) > 0

    def layers(self, stack: np.ndarray, time: int) -> np.ndarray:
        """0 for the scenery. Things of different layers are different objects, even where they touch."""
        image = pack(stack[time])
        regions, lengths, background = self._parts(image)
        blamed, changed = lengths > 0, image != background
        is_island = ~regions.is_scenery & (regions.shares(blamed) > _SPRITE_SHARE)
        is_sprite = among(regions.colors, self._off_grid_colors) & (regions.areas <= _MOST_PIXELS)
        is_sprite &= regions.sizes[:, 0] < _WIDTH - 2 * PLAYER_WIDTH
        # A ball that touches a wall of its colour gives the wall's whole run an edge off the grid.
        sprites = changed & (is_sprite.take(regions.labels) | (blamed & (lengths <= PLAYER_WIDTH)))
        still = blamed & ~changed & (off_grid(background) > 0)
        still |= ~changed & (is_island & (regions.shares(still) > _SPRITE_SHARE)).take(regions.labels)
        layers = self._moving(regions, changed) * np.uint8(BLOCKS)
        layers[sprites | is_island.take(regions.labels)] = SPRITES
        layers[still] = STILL_SPRITES
        if (glitter := find_glitter(image)).any():
            is_gap = np.isin(regions.colors, regions.colors[regions.is_scenery & ~regions.is_line])
            is_speck = (is_gap | (regions.sizes[:, 1] <= _SPECK_ROWS)).take(regions.labels)
            layers[glitter & (is_speck | (layers == BLOCKS))] = 0
        is_new = image != pack(stack[(time + 2) % len(stack)])  # In the same phase of a flicker.
        if is_static(is_new & blamed & (lengths <= PLAYER_WIDTH)):
            layers[is_new.any(axis=1)] = 0
        return layers


def _travelling_colors(places: dict[tuple[int, ...], list[tuple[int, ...]]]) -> set[int]:
    """Those of lone things that travel block by block. `places` has frames, rows and columns by colour and size."""
    totals = Counter[int]()
    for (color, *_), own in places.items():
        totals[color] += len(own)
    colors = set()
    for (color, *_), own in places.items():
        frames, rows, columns = (len(set(values)) for values in zip(*own, strict=True))
        if min(columns, rows) >= _TRAVELLED and _SPRITE_SHARE * totals[color] < len(own) <= _MOST_COPIES * frames:
            colors.add(color)
    return colors


@kernel
def off_grid(image: np.ndarray) -> np.ndarray:
    """The lengths of the runs that are to blame for the edges within blocks, at their pixels; 0 elsewhere.

    In each row, they are those that explain all such edges with the fewest pixels of the rarest colours.
    """
    height, width = image.shape
    starts, counts = np.zeros((height, width + 1), np.int32), np.zeros(height, np.int64)
    in_frame, in_row = np.zeros(_BUCKETS), np.zeros(_BUCKETS)
    for y in range(height):
        for x in range(1, width + 1):
            if x == width or image[y, x] != image[y, x - 1]:
                in_frame[image[y, x - 1] % _BUCKETS] += x - starts[y, counts[y]]
                counts[y] += 1
                starts[y, counts[y]] = x
    lengths, spared, blamed = np.zeros((height, width), np.uint8), np.zeros(width + 1), np.zeros(width + 1)
    for y in range(height):
        edges = starts[y]
        for run in range(counts[y]):
            in_row[image[y, edges[run]] % _BUCKETS] += edges[run + 1] - edges[run]
        for run in range(counts[y]):  # The least cost so far, if this run is spared and if it is blamed.
            color = image[y, edges[run]]
            cost = (edges[run + 1] - edges[run]) * (
                in_row[color % _BUCKETS] + _FRAME_WEIGHT * in_frame[color % _BUCKETS]
            )
            cost *= _ENDS_WEIGHT if color == image[y, PLAYER_WIDTH] == image[y, width - 1] else 1
            least = min(spared[run], blamed[run])
            spared[run + 1], blamed[run + 1] = blamed[run] if edges[run] % _BLOCK else least, least + cost
        is_due = False
        for run in range(counts[y] - 1, -1, -1):
            in_row[image[y, edges[run]] % _BUCKETS] = 0
            is_blamed = is_due or blamed[run + 1] < spared[run + 1]
            if is_blamed:
                lengths[y, edges[run] : edges[run + 1]] = edges[run + 1] - edges[run]
            is_due = not is_blamed and edges[run] % _BLOCK != 0
    return lengths
