"""The released paths of `refactor.envs`, which users' imports and stored env specs name."""
