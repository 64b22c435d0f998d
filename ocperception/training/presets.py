"""The settings that suit a game, a model, a scheme and a preset."""

from dataclasses import asdict, replace
from typing import Any, Literal

from ocperception.core.architecture import SlotSettings, SpaceSettings
from ocperception.core.checks import check_choice
from ocperception.games import PaperSettings, find_game
from ocperception.models.space.elbo import ElboSettings
from ocperception.runs.run_folder import RunFolder
from ocperception.training.moc.objective import MOCSettings, Scheme
from ocperception.training.settings import ModelName, TrainSettings

TrainPreset = Literal["compact", "plain", "paper"]

_BASE_RATES = {"space": 2e-3, "slot-attention": 1e-3}


def settings_for(
    game: str, model: ModelName = "space", scheme: Scheme = "moc", preset: TrainPreset = "compact"
) -> TrainSettings:
    """The settings that `ocperception train` starts from.

    Args:
        game: Any spelling of its name. It matters only where the paper has values of its own for the game.
        model: "space" or "slot-attention".
        scheme: "moc"; "motion" leaves out the continuity loss, and "base" is reconstruction alone.
        preset: "compact" is ours. "plain" is the compact network under the published MOC, with our motion source for
            the authors' mended mode image. "paper" also has the published sizes and schedules.

    Example:
        >>> settings_for("Pong") == TrainSettings()
        True
        >>> settings_for("Pong", "slot-attention", preset="paper").slots.encoder
        'resnet18'
    """
    check_choice("preset", preset, ("compact", "plain", "paper"))
    paper = find_game(game, any_spelling=True).paper
    settings = TrainSettings(model=model, scheme=scheme)
    if model == "slot-attention":
        slots = SlotSettings(count=paper.slots or SlotSettings.count)
        settings = replace(settings, slots=slots, learning_rate=3e-3, pasted=0)
    if model != "space" or scheme == "base" or preset != "compact":
        settings = replace(settings, repainted=0)
    if preset != "compact":
        # The authors mended their mode images by hand. The default motion source stands in for that.
        settings = replace(settings, sprites=False, moc=_published_moc(paper, model))
        settings = replace(settings, space=SpaceSettings(dilations=(1, 2)), elbo=ElboSettings(scale_std=0.1))
    if scheme == "base":  # It learns from decoded frames alone, and two of them cost as much as MOC's batch.
        elbo = ElboSettings(scale_std=paper.base_scale_std)
        settings = replace(settings, pairs=1, sprites=False, elbo=elbo, learning_rate=_BASE_RATES[model])
    if (model, scheme) == ("space", "base"):
        settings = replace(settings, elbo=replace(settings.elbo, first_temperature=1, rendered_proposals=64))
        if paper.scrolls:  # What a still picture cannot draw uses up the objects.
            settings = replace(settings, space=replace(settings.space, background="framed", background_dim=2))
    return _published_sizes(settings, paper).decoding_all() if preset == "paper" else settings


def as_begun(settings: TrainSettings, run: RunFolder) -> TrainSettings:
    """`settings`, with the first release's defaults if that makes them those of a run that it left unfinished."""
    begun = run.first_release_settings

    def restored(own: Any, prefix: str, **defaults: Any) -> Any:
        names = (name for name, default in defaults.items() if getattr(own, name) == default and prefix + name in begun)
        return replace(own, **{name: begun[prefix + name] for name in names})

    space = restored(settings.space, "space.", dilations=(1,), background="framed", background_dim=2)
    elbo = restored(settings.elbo, "elbo.", first_temperature=1, rendered_proposals=64)
    earlier = replace(restored(settings, "", motion="auto"), space=space, elbo=elbo)
    return earlier if run.first_release_began(asdict(earlier)) else settings


def _published_moc(paper: PaperSettings, model: ModelName) -> MOCSettings:
    return MOCSettings(
        form="paper",
        alpha_weight=100,
        presence_weight=1000,
        where_weight=10_000,
        mask_weight=1,
        continuity_weight=10 if model == "space" else paper.slot_continuity_weight,
        beta=5,
        max_alignment=0.9,  # At the published 1, the first object that is found switches motion off.
        mismatch_tolerance=paper.mismatch_tolerance,
        count_tolerance=paper.count_tolerance,
    )


def _published_sizes(settings: TrainSettings, paper: PaperSettings) -> TrainSettings:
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
        background_components=paper.background_components,
        background_dim=32,
    )
    elbo = ElboSettings(
        first_presence_prior=0.1, presence_prior=1e-10, scale_std=0.1, temperature=2.5, rendered_proposals=256
    )
    return replace(settings, pairs=2 * 16, learning_rate=3e-5, background_rate=1e-3, space=space, elbo=elbo)
