"""How a detector is trained, and the presets."""

from dataclasses import dataclass, field, replace
from typing import Literal

from ocperception.core.architecture import ModelSettings, SlotSettings, SpaceSettings
from ocperception.core.checks import MAX_SEED, check_choice, check_int, check_number
from ocperception.core.games import GAMES, name_key
from ocperception.models.space.elbo import ElboSettings
from ocperception.motion.sources import MOTION_SOURCES
from ocperception.training.moc.objective import MOCSettings, Scheme

Model = Literal["space", "slot-attention"]
Preset = Literal["compact", "plain", "paper"]


@dataclass(frozen=True, kw_only=True)
class TrainSettings:
    """How a detector is trained. The defaults are SPACE's under MOC; `settings_for` gives the others."""

    steps: int = 3000
    """Gradient steps."""
    model: Model = "space"
    """The base model."""
    scheme: Scheme = "moc"
    """base: reconstruction alone, of every frame. motion: MOC without the continuity loss."""
    pairs: int = 3
    """Pairs of frames a step."""
    learning_rate: float = 5e-3
    """The peak."""
    background_rate: float | None = None
    """The peak for SPACE's background, if it is another."""
    decay: Literal["cosine", "none"] = "cosine"
    """Of the learning rates."""
    motion: Literal["auto", "scenery", "median", "flow", "mode", "backdrops"] = "auto"
    """For flat colours, for video, for a moving camera (opencv extra), the paper's, or for many backgrounds."""
    sprites: bool = True
    """With sprites, recurring ones split merged blobs, steady boxes and are pasted. Without, a blob is one object."""
    pasted: int = 48
    """The most sprites pasted into a frame."""
    repainted: float = 0.7
    """The share of frames whose scenery gets other colours and walls. Only flat-coloured scenery is repainted."""
    precision: Literal["auto", "full", "mixed"] = "auto"
    """mixed runs the convolutions in bfloat16 until batch norm freezes; auto does so on GPUs that have it."""
    seed: int = 0
    """Fixes the data, the weights and the batches."""
    space: SpaceSettings = field(default_factory=SpaceSettings)
    slots: SlotSettings = field(default_factory=SlotSettings)
    moc: MOCSettings = field(default_factory=MOCSettings)
    elbo: ElboSettings = field(default_factory=ElboSettings)

    def __post_init__(self) -> None:
        check_int("steps", self.steps, 1, 10**8)
        check_int("pairs", self.pairs, 1, 256)
        check_int("pasted", self.pasted, 0, 256)
        check_number("repainted", self.repainted, 0, 1)
        check_int("seed", self.seed, 0, MAX_SEED)
        check_number("learning_rate", self.learning_rate, 1e-9, 1)
        if self.background_rate is not None:
            check_number("background_rate", self.background_rate, 1e-9, 1)
        check_choice("model", self.model, ("space", "slot-attention"))
        check_choice("scheme", self.scheme, ("base", "motion", "moc"))
        check_choice("decay", self.decay, ("cosine", "none"))
        check_choice("precision", self.precision, ("auto", "full", "mixed"))
        check_choice("motion", self.motion, ("auto", *MOTION_SOURCES))

    @property
    def architecture(self) -> ModelSettings:
        return self.space if self.model == "space" else self.slots

    def decoding_all(self) -> "TrainSettings":
        frames = 2 * self.pairs
        elbo, slots = replace(self.elbo, reconstructed_frames=frames), replace(self.slots, reconstructed_frames=frames)
        return replace(self, elbo=elbo, slots=slots)


_SLOTS = {"Boxing": 10, "Carnival": 50, "Pong": 10, "SpaceInvaders": 50, "Tennis": 10}
"""The paper's, where they are not the default."""
_COUNT_TOLERANCES = {"MsPacman": 1.5, "Pong": 1.5, "Riverraid": 1.5, "Tennis": 0.75}
_FULL_SLOT_CONTINUITY = ("Carnival", "Pong", "SpaceInvaders")
_BASE_SCALE_STDS = {"Boxing": 1.0}
"""Boxers are far larger than the anchors. The paper, too, has another prior for them."""
_BASE_RATES = {"space": 2e-3, "slot-attention": 1e-3}


def settings_for(
    game: str, model: Model = "space", scheme: Scheme = "moc", preset: Preset = "compact"
) -> TrainSettings:
    """plain is the compact network under MOC as published. paper also has the published sizes and schedules."""
    check_choice("preset", preset, ("compact", "plain", "paper"))
    game = next((known for known in GAMES if name_key(known) == name_key(game)), game)
    settings = TrainSettings(model=model, scheme=scheme)
    if model == "slot-attention":
        slots = SlotSettings(count=_SLOTS.get(game, SlotSettings.count))
        settings = replace(settings, slots=slots, learning_rate=3e-3, pasted=0)
    if model != "space" or scheme == "base" or preset != "compact":
        settings = replace(settings, repainted=0)
    if preset != "compact":
        settings = replace(
            settings, motion="mode", sprites=False, moc=_published_moc(game, model), elbo=ElboSettings(scale_std=0.1)
        )
    if scheme == "base":  # It learns from decoded frames alone, and two of them cost as much as MOC's batch.
        elbo = ElboSettings(scale_std=_BASE_SCALE_STDS.get(game, 0.05))
        settings = replace(settings, pairs=1, sprites=False, elbo=elbo, learning_rate=_BASE_RATES[model])
    return _published_sizes(settings, game).decoding_all() if preset == "paper" else settings


def _published_moc(game: str, model: Model) -> MOCSettings:
    return MOCSettings(
        form="paper",
        alpha_weight=100,
        presence_weight=1000,
        where_weight=10_000,
        mask_weight=1,
        continuity_weight=10 if model == "space" else 1 if game in _FULL_SLOT_CONTINUITY else 0.1,
        beta=5,
        max_alignment=0.9,  # At the published 1, the first object that is found switches motion off.
        mismatch_tolerance=0.01 if game == "Tennis" else 0.1,
        count_tolerance=_COUNT_TOLERANCES.get(game, 1.25),
    )


def _published_sizes(settings: TrainSettings, game: str) -> TrainSettings:
    """A batch of stacks of four frames is twice as many pairs."""
    settings = replace(settings, steps=5000, decay="none", moc=replace(settings.moc, max_alignment=1))
    if settings.model == "slot-attention":
        slots = replace(settings.slots, encoder="resnet18", width=64)
        return replace(settings, pairs=2 * 18, learning_rate=4e-4, slots=slots)
    space = SpaceSettings(
        fine_channels=64,
        trunk_channels=128,
        dilations=(1, 1, 2, 2),
        head_width=128,
        glimpse=32,
        coder_width=256,
        background="mixture",
        background_components=4 if game == "Riverraid" else 3,
        background_dim=32,
    )
    elbo = ElboSettings(
        first_presence_prior=0.1, presence_prior=1e-10, scale_std=0.1, temperature=2.5, rendered_proposals=256
    )
    return replace(settings, pairs=2 * 16, learning_rate=3e-5, background_rate=1e-3, space=space, elbo=elbo)
