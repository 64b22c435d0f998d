"""An SB3 features extractor over `observation="tokens"`: the order of the rows does not matter to it."""

import re

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from ocperception.core.checks import check_int
from ocperception.core.schema import MAX_JUMP, MOTION_UNIT, STATES, TERRAIN_NAMES, SlotSchema

_SHARPNESS = (4.0, 16.0)
"""Offsets of a few pixels decide a shot, but are tiny beside the range of a position."""
_LETTERS = {(0, 1): "u", (-1, 1): "s", (0, STATES - 1): "t", (-MAX_JUMP / MOTION_UNIT, MAX_JUMP / MOTION_UNIT): "v"}


class TokenFeatures(BaseFeaturesExtractor):
    """Embeds each token beside its difference from the player's, and pools them by maximum and by mean.

    Empty slots are left out. Stacked steps are joined slot by slot, so that a token has its slot's past. With
    `slot_order="arrival"` that is always the same object's.

    Args:
        observation_space: The env's, which SB3 passes: `(slots, F)`, `(steps, slots, F)` from Gymnasium's
            `FrameStackObservation`, or `(slots, steps * F)` from SB3's `VecFrameStack`.
        width: Of a token's embedding. There are three times as many features: both pools, and the player.
        schema: The env's `schema`, which says which class is the player. Without it, the first is.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ocperception import make_env
        >>> env = make_env("SpaceInvaders", source="ram", observation="tokens")
        >>> PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": TokenFeatures}).policy.features_dim
        192
    """

    def __init__(self, observation_space: gym.Space, width: int = 64, schema: SlotSchema | None = None) -> None:
        space = observation_space
        if not isinstance(space, gym.spaces.Box) or len(space.shape) not in (2, 3) or space.dtype.kind != "f":
            raise ValueError(f"TokenFeatures needs an env with observation='tokens', stacked or not; got {space}")
        if not _holds_tokens(space, schema):
            raise ValueError(
                "These observations look like stacked vectors or rescaled tokens, which TokenFeatures would misread. "
                "Make the env with observation='tokens'. If it has that, pass schema=env.schema."
            )
        super().__init__(space, 3 * check_int("width", width, 1, 4096))
        length = space.shape[-1] * (space.shape[0] if len(space.shape) == 3 else 1)
        player = None if schema is None else schema.player_slot
        self._player = 0 if schema is None or player is None else schema.class_names.index(schema.slot_names[player])
        self.embed = nn.Sequential(
            nn.Linear((1 + len(_SHARPNESS)) * length, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.norm = nn.LayerNorm(self.features_dim)  # Maxima grow with the crowd, and would saturate SB3's tanh.
        self.embed_player = nn.Sequential(nn.Linear(length, width), nn.ReLU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        tokens = observations.transpose(1, 2).flatten(2) if observations.ndim == 4 else observations
        is_player = tokens[..., self._player, None]  # In a stack, the oldest step's mark: only its place is known.
        player = (tokens * is_player).sum(dim=1) / is_player.sum(dim=1).clamp(min=1)

        owners, slots = tokens.any(dim=2).nonzero(as_tuple=True)
        filled = tokens[owners, slots]
        offsets = filled - player[owners]
        embedded = self.embed(torch.cat([filled, *(torch.tanh(scale * offsets) for scale in _SHARPNESS)], dim=1))

        rows = embedded.new_zeros(*tokens.shape[:2], embedded.shape[1]).index_put((owners, slots), embedded)
        counts = torch.bincount(owners, minlength=len(tokens)).clamp(min=1)
        pools = rows.max(dim=1).values, rows.sum(dim=1) / counts[:, None]
        return self.norm(torch.cat([*pools, self.embed_player(player)], dim=1))


def _holds_tokens(space: gym.spaces.Box, schema: SlotSchema | None) -> bool:
    """A stack of vectors has the shape of tokens, so this reads the bounds of a row, as one letter a column."""
    low, high = (bound.reshape(-1, space.shape[-1])[0].tolist() for bound in (space.low, space.high))
    row = "".join(_LETTERS.get(bounds, "?") for bounds in zip(low, high, strict=True))
    if schema is not None:
        columns = np.column_stack(schema.bounds())[schema.slot_entries - len(schema.features) :]
        token = "u" * len(schema.classes) + "".join(_LETTERS[low, high] for low, high in columns)
        steps = len(row) // len(token)
        stacked = (token * steps, "".join(letter * steps for letter in token))  # SB3 repeats each bound in place.
        return row in stacked and space.shape[-2] == len(schema.slot_names)
    # A token starts with its class and presence. A vector repeats one slot's bounds, and may end in readings.
    vector = rf"(.+?)\1+|(u*[^u].*?)\2+u*(vv)?u*|u{{{len(TERRAIN_NAMES)},}}(vv)?u*"
    return row.startswith("uu") and "?" not in row and not re.fullmatch(vector, row)
