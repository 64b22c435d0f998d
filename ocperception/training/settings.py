"""How a detector is trained."""

from dataclasses import field, replace
from typing import Annotated, Literal

from ocperception.core.architecture import ModelSettings, SlotSettings, SpaceSettings
from ocperception.core.settings import Seed, Share, between, settings_type
from ocperception.models.space.elbo import ElboSettings
from ocperception.motion.settings import TeacherSettings
from ocperception.training.moc.objective import MOCSettings, Scheme

ModelName = Literal["space", "slot-attention"]
_Rate = Annotated[float, between(1e-9, 1)]


@settings_type
class TrainSettings:
    """How a detector is trained. The defaults are SPACE's under MOC; `settings_for` gives the others.

    Args:
        steps: Gradient steps.
        model: The base model.
        scheme: base: reconstruction alone, of every frame. motion: MOC without the continuity loss.
        pairs: Pairs of frames a step.
        learning_rate: The peak.
        background_rate: The peak for SPACE's background, if it is another.
        matrix_rate: The peak for Muon, which trains the hidden matrices of SPACE's foreground. 0 leaves them to Adam.
        warm_up: The share of the steps over which the learning rates rise.
        decay: Of the learning rates.
        max_gradient_norm: Of each part of the model. Losses are per pixel.
        motion: For the Atari 2600, for other pixel art, for smoothed shapes, for video, for a moving camera (opencv
            extra), the paper's, or for many backgrounds.
        sprites: With sprites, recurring ones split merged blobs, steady boxes and are pasted. Without, a blob is one
            object.
        pasted: The most sprites pasted into a frame.
        repainted: The share of frames whose scenery gets other colours and walls. Only flat-coloured scenery is
            repainted.
        untrained_encoder: SPACE's glimpse encoder keeps its random first weights.
        precision: mixed runs the convolutions in bfloat16 until batch norm freezes; auto does so on GPUs that have it.
        seed: Fixes the data, the weights and the batches.
        space: The size of SPACE; by default with `dilations=(1,)`.
        slots: The size of Slot Attention.
        moc: The weights and forms of MOC's losses.
        elbo: The terms of SPACE's own loss; by default with `every=6`.
        teacher: The thresholds by which motion becomes boxes.

    Example:
        >>> TrainSettings(steps=600, teacher=TeacherSettings(join_rows=1)).teacher.join_rows
        1
    """

    steps: Annotated[int, between(1, 10**8)] = 2000
    model: ModelName = "space"
    scheme: Scheme = "moc"
    pairs: Annotated[int, between(1, 256)] = 2
    learning_rate: _Rate = 0.01
    background_rate: _Rate | None = None
    matrix_rate: Share = 0.04
    warm_up: Share = 0.03
    decay: Literal["cosine", "none"] = "cosine"
    max_gradient_norm: Annotated[float, between(1e-12, 1e12)] = 100.0
    motion: Literal["auto", "console", "scenery", "shapes", "median", "flow", "mode", "backdrops"] = "auto"
    sprites: bool = True
    pasted: Annotated[int, between(0, 256)] = 48
    repainted: Share = 0.7
    untrained_encoder: bool = False
    precision: Literal["auto", "full", "mixed"] = "auto"
    seed: Seed = 0
    space: SpaceSettings = field(default_factory=lambda: SpaceSettings(dilations=(1,)))
    slots: SlotSettings = field(default_factory=SlotSettings)
    moc: MOCSettings = field(default_factory=MOCSettings)
    elbo: ElboSettings = field(default_factory=lambda: ElboSettings(every=6))
    teacher: TeacherSettings = field(default_factory=TeacherSettings)

    @property
    def architecture(self) -> ModelSettings:
        """The size of the chosen model."""
        return self.space if self.model == "space" else self.slots

    def decoding_all(self) -> "TrainSettings":
        """These settings, with every frame of every batch reconstructed."""
        frames = 2 * self.pairs
        elbo = replace(self.elbo, reconstructed_frames=frames, every=1)
        return replace(self, elbo=elbo, slots=replace(self.slots, reconstructed_frames=frames))
