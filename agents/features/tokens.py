"""An SB3 features extractor over `observation="tokens"`: the order of the rows does not matter to it."""

import gymnasium as gym
import torch
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from ocperception.core.checks import check_int

_SHARPNESS = (4.0, 16.0)
"""Offsets of a few pixels decide a shot, but are tiny beside the range of a position."""


class TokenFeatures(BaseFeaturesExtractor):
    """Embeds each token beside its difference from the player's, and pools them by maximum and by mean.

    The player is the schema's first class. Empty slots are left out. Stacked steps are joined slot by slot, so that a
    token has its object's past. A stack of vectors has the same shape as tokens, and cannot be told from them here.

    Args:
        observation_space: The env's, which SB3 passes: `(slots, F)`, `(steps, slots, F)` from Gymnasium's
            `FrameStackObservation`, or `(slots, steps * F)` from SB3's `VecFrameStack`.
        width: Of a token's embedding. There are three times as many features: both pools, and the player.

    Example:
        >>> from stable_baselines3 import PPO
        >>> from ocperception import make_env
        >>> env = make_env("SpaceInvaders", source="ram", observation="tokens")
        >>> PPO("MlpPolicy", env, policy_kwargs={"features_extractor_class": TokenFeatures}).policy.features_dim
        192
    """

    def __init__(self, observation_space: gym.Space, width: int = 64) -> None:
        space = observation_space
        if not isinstance(space, gym.spaces.Box) or len(space.shape) not in (2, 3) or space.dtype.kind != "f":
            raise ValueError(f"TokenFeatures needs an env with observation='tokens', stacked or not; got {space}")
        super().__init__(space, 3 * check_int("width", width, 1, 4096))
        length = space.shape[-1] * (space.shape[0] if len(space.shape) == 3 else 1)
        self.embed = nn.Sequential(
            nn.Linear((1 + len(_SHARPNESS)) * length, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.norm = nn.LayerNorm(self.features_dim)  # Maxima grow with the crowd, and would saturate SB3's tanh.
        self.embed_player = nn.Sequential(nn.Linear(length, width), nn.ReLU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        tokens = observations.transpose(1, 2).flatten(2) if observations.ndim == 4 else observations
        is_player = tokens[..., :1]  # In a stack, this is the oldest step's mark: the only one whose place is known.
        player = (tokens * is_player).sum(dim=1) / is_player.sum(dim=1).clamp(min=1)

        owners, slots = tokens.any(dim=2).nonzero(as_tuple=True)
        filled = tokens[owners, slots]
        offsets = filled - player[owners]
        embedded = self.embed(torch.cat([filled, *(torch.tanh(scale * offsets) for scale in _SHARPNESS)], dim=1))

        rows = embedded.new_zeros(*tokens.shape[:2], embedded.shape[1]).index_put((owners, slots), embedded)
        counts = torch.bincount(owners, minlength=len(tokens)).clamp(min=1)
        pools = rows.max(dim=1).values, rows.sum(dim=1) / counts[:, None]
        return self.norm(torch.cat([*pools, self.embed_player(player)], dim=1))
