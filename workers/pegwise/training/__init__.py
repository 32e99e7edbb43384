"""Gymnasium environments and training in simulation."""

import gymnasium

gymnasium.register(
    "pegwise/Search-v0", entry_point="pegwise.training.search_env:SearchEnv", max_episode_steps=500
)
