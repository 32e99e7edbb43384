"""Gymnasium environments and training in simulation."""

import gymnasium

gymnasium.register(
    "pegwise/Search-v0", entry_point="pegwise.training.search_env:SearchEnv", max_episode_steps=500
)
for _name, _direction in (("PegIn", "in"), ("PegOut", "out")):
    gymnasium.register(
        f"pegwise/{_name}-v0",
        entry_point="pegwise.training.touch.env:PegEnv",
        max_episode_steps=50,
        kwargs={"direction": _direction},
    )
