"""The thresholds of the motion teacher."""

from dataclasses import dataclass, fields

from ocperception.core.checks import check_int, check_number


@dataclass(frozen=True, kw_only=True)
class TeacherSettings:
    """The thresholds by which motion becomes boxes. Each motion source reads only its own.

    Args:
        join_columns: Moving pixels up to this many columns apart form one blob, since some sprites have gaps.
        join_rows: The same, in rows.
        max_flat_colors: A frame with up to this many colours is drawn in flat colours.
        max_steady_share: If more of the picture differs from its median, the camera moves.
        scenery_length: Of the frame's shorter side. A longer one-coloured region is scenery, if it is also a line or
            a large area.
        scenery_share: The share of the frame from which such an area is large.
        line_width: Such a region is a line if its mean width in pixels is under this.
        new_line_share: A line that has changed in this share of its pixels is scenery, even in a sprite's colour.
        same_screen_share: Frames whose scenery differs in a smaller share of their pixels show one screen.
        max_screens: The most screens that get their own background.
        min_screen_frames: The sampled frames that a screen needs.
        min_screen_share: Where screens explain a smaller share of the frames, the scenery scrolls.
        eroded_share: A still shape is an object if scenery ever shows through this share of it.
        max_still_side: In pixels. A smaller shape that stands alone in the scenery is an object even if it never
            changes, such as a key.
        max_still_copies: More copies of such a shape are a pattern of the scenery.
        min_wall_area: In pixels. A patch of a scenery colour from this size on is scenery even if it stands alone.
        pattern_share: A colour whose small changing regions usually cover more of the frame paints a pattern, if they
            outnumber `max_still_copies`.
        min_tiles: The copies of a shape that a frame must show at fixed places for them to be tiles, such as bricks.
        median_change: The least change in a colour channel that the median source counts.
        median_noise_margin: How many times the noise a change must be, up to twice median_change.
        median_area: Smaller specks, in pixels, are noise to the median source.
        flow_speed: The least optical flow that counts, in pixels over two frames, relative to the camera.
        flow_change: The least change in a colour channel that the flow source counts.
        backdrop_share: Frames that are equal in this share of their pixels have one backdrop.
        backdrop_sprite_share: A colour that comes and goes on over this share of the backdrops is a sprite's.
        backdrop_change: The change in a colour channel over which a pixel differs from its backdrop.
        min_recurring_share: Where a smaller share of the blobs repeat exactly, objects are smoothed or turn freely,
            and no sprites are used.
        max_sprites: The most sprites that a blob is compared with.
        max_sprite_side: In pixels. A larger blob teaches nothing.
        max_sprites_in_blob: The most sprites that one blob is split into.
        min_roaming_places: A sprite that is seen in this many places is pasted anywhere.
        same_body_share: Sprites that are equal in over this share of their pixels are poses of one body.
        min_resting_pixels: The least size of a sprite whose motionless copies count as objects.
    """

    join_columns: int = 2
    join_rows: int = 3
    max_flat_colors: int = 64
    max_steady_share: float = 0.15
    scenery_length: float = 0.3
    scenery_share: float = 0.015
    line_width: int = 8
    new_line_share: float = 0.9
    same_screen_share: float = 0.002
    max_screens: int = 12
    min_screen_frames: int = 8
    min_screen_share: float = 0.8
    eroded_share: float = 0.2
    max_still_side: int = 40
    max_still_copies: int = 4
    min_wall_area: int = 48
    pattern_share: float = 0.04
    min_tiles: int = 8
    median_change: int = 32
    median_noise_margin: float = 6.0
    median_area: int = 3
    flow_speed: float = 0.5
    flow_change: int = 24
    backdrop_share: float = 0.6
    backdrop_sprite_share: float = 0.3
    backdrop_change: int = 24
    min_recurring_share: float = 0.6
    max_sprites: int = 600
    max_sprite_side: int = 96
    max_sprites_in_blob: int = 4
    min_roaming_places: int = 3
    same_body_share: float = 0.55
    min_resting_pixels: int = 12

    def __post_init__(self) -> None:
        for own in fields(self):
            name, value = own.name, getattr(self, own.name)
            if own.type is int:
                check_int(name, value, 1, 64 if name.startswith("join") else 255 if name.endswith("change") else 10_000)
            elif name.endswith(("share", "length")):
                check_number(name, value, 1e-6, 1)
            else:
                check_number(name, value, 0, 1000)


DEFAULT_THRESHOLDS = TeacherSettings()
