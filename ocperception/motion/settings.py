"""The settings of the motion teacher: those that depend on the size and the look of a game's objects."""

from typing import Annotated

from ocperception.core.settings import Share, between, settings_type


@settings_type
class TeacherSettings:
    """The thresholds by which motion becomes boxes. Lengths are in pixels.

    Args:
        join_columns: Moving pixels up to this many columns apart form one blob, since some sprites have gaps.
        join_rows: The same, in rows.
        scenery_length: Of the frame's shorter side. A longer line or area of one colour is scenery.
        max_still_side: The longest side of an object that never moves, such as a key or a brick.
        max_sprite_side: The longest side of an object that is found whole. Longer ones, and lines, are found in parts.
        max_sprites_in_blob: The most sprites that one blob is split into.
        median_change: The least change in a colour channel that the median source counts.
        flow_speed: The least optical flow that the flow source counts, over two frames and relative to the camera.
    """

    join_columns: Annotated[int, between(1, 64)] = 2
    join_rows: Annotated[int, between(1, 64)] = 3
    scenery_length: Share = 0.3
    max_still_side: Annotated[int, between(1, 10_000)] = 40
    max_sprite_side: Annotated[int, between(1, 10_000)] = 64
    max_sprites_in_blob: Annotated[int, between(1, 10_000)] = 4
    median_change: Annotated[int, between(1, 255)] = 32
    flow_speed: Annotated[float, between(0, 1000)] = 0.5


DEFAULT_THRESHOLDS = TeacherSettings()
