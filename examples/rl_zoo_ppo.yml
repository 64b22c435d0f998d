# PPO on perceived objects, for RL Baselines3 Zoo:
#
#     python -m rl_zoo3.train --algo ppo --env PongNoFrameskip-v4 --conf-file examples/rl_zoo_ppo.yml
#
# The wrappers are the parts of the zoo's usual AtariWrapper, with ours in place of the one that makes frames grey.
atari:
  env_wrapper:
    - stable_baselines3.common.atari_wrappers.NoopResetEnv
    - stable_baselines3.common.atari_wrappers.MaxAndSkipEnv
    - stable_baselines3.common.atari_wrappers.EpisodicLifeEnv
    - stable_baselines3.common.atari_wrappers.FireResetEnv # Leave it out in a game without a fire button.
    - stable_baselines3.common.atari_wrappers.ClipRewardEnv
    - ocperception.MOCObjectWrapper:
        observation: tokens
  frame_stack: 2
  policy: MlpPolicy
  policy_kwargs: "dict(features_extractor_class=__import__('ocperception.agents').agents.TokenFeatures)"
  n_timesteps: 2000000
  n_envs: 8
  n_steps: 128
  batch_size: 256
  n_epochs: 4
  learning_rate: lin_1e-3
  gamma: 0.98
  ent_coef: 0.01
