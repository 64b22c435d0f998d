"""The settings that suit a game, a model, a scheme and a preset. The values are in presets.toml."""

import tomllib
from pathlib import Path
from typing import Any, Literal, get_args

from ocperception.core.checks import check_choice
from ocperception.core.settings import with_values
from ocperception.games import PaperSettings, find_game
from ocperception.training.moc.objective import Scheme
from ocperception.training.settings import ModelName, TrainSettings

TrainPreset = Literal["compact", "plain", "paper"]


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
    check_choice("preset", preset, get_args(TrainPreset))
    paper, settings = find_game(game, any_spelling=True).paper, TrainSettings(model=model, scheme=scheme)
    choices = {"model": model, "scheme": scheme, "preset": preset, "scrolls": paper.scrolls}
    for layer in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["layer"]:
        when = layer.pop("when")
        if (any if "any" in when else all)(choices[name] in allowed for name, allowed in when.get("any", when).items()):
            settings = with_values(settings, _for_game(layer, paper))
    return settings.decoding_all() if preset == "paper" else settings


def _for_game(values: Any, paper: PaperSettings) -> Any:
    """With the game's own values filled in, and without those that it lacks."""
    if isinstance(values, dict):
        return {name: own for name, value in values.items() if (own := _for_game(value, paper)) is not None}
    return getattr(paper, values.removeprefix("game.")) if str(values).startswith("game.") else values
