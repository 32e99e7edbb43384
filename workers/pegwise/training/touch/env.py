"""`PegIn-v0` and `PegOut-v0`, and the view of the same task that the learner gets."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict

from pegwise.cell import fixed_camera, tactile
from pegwise.cell.interface import Floats
from pegwise.core.errors import BadInput
from pegwise.core.scene import load_scene
from pegwise.skills.touch.demonstrate import out_features
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.senses import FEATURES, Vector
from pegwise.skills.touch.steps import DECISIONS, LONGEST, reach, reach_out, shared
from pegwise.training.touch.settings import SEEN
from pegwise.training.touch.task import Direction, PegTask

Info = dict[str, Any]

DISCOUNT = 0.93
_MISTAKE = np.array([0.0007, 0.0007, 0, 0.02, 0.02, 0.02])


def draw_mistake(rng: np.random.Generator) -> Floats:
    """An error of sight such as a part of another shape brings."""
    return rng.normal(0, _MISTAKE * rng.uniform(0, 1.5), 6)


def for_learner(reward: float) -> float:
    """The distance itself, in units of 20 mm. Its square would hide the last millimetres from the critic."""
    return -float(np.sqrt(-reward)) / 0.02


class PegEnv(gymnasium.Env[dict[str, Any], Vector]):
    """Without `scene`, the paper's two seen parts. `weights` holds the tactile features' basis."""

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        direction: Direction,
        scene: str | Path | None = None,
        arms: int = 2,
        randomise: bool = False,
        weights: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        if arms not in (1, 2):
            raise BadInput(f"A cell has 1 or 2 arms, not {arms!r}.")
        recipe = TouchRecipe.load(Path(weights) if weights else None, arms)
        scenes = [load_scene(Path(scene))] if scene else SEEN
        self._task, self._arms = PegTask(direction, scenes, recipe, randomise=randomise), arms
        self.render_mode = render_mode
        self.action_space = Box(-1, 1, (6 * arms,))
        spaces: dict[str, gymnasium.Space[Any]] = {
            "poses": Box(-np.pi, np.pi, (6 * arms,)),
            "image": Box(0, 255, (fixed_camera.SIDE, fixed_camera.SIDE, 3), np.uint8),
            "tactile": Box(-1000, 1000, (tactile.FEATURES,)),
        }
        self.observation_space = Dict(spaces | ({"goal": Box(-1, 1, (6,))} if direction == "out" else {}))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[dict[str, Any], Info]:
        super().reset(seed=seed)
        self._task.reset(np.random.default_rng(self.np_random.integers(2**63)))
        while self._task.moment.shot is None:
            self._task.advance(np.zeros((self._arms, 6)))
        return self._observe(), {}

    def step(self, action: Vector) -> tuple[dict[str, Any], float, bool, bool, Info]:
        reward, success, overload = self._task.advance(np.clip(action, -1, 1).reshape(-1, 6) * LONGEST)
        info = {"is_success": success, "peak_force_n": self._task.cell.physics.peak_force_n}
        return self._observe(), reward, success or overload, False, info

    def render(self) -> Any:
        return self._observe()["image"] if self.render_mode else None

    def close(self) -> None:
        self._task.close()

    def _observe(self) -> dict[str, Any]:
        task = self._task
        assert task.moment.shot is not None
        values = {"poses": task.moment.poses[: self._arms].ravel(), "tactile": task.moment.touch}
        values |= {"goal": task.goal} if task.direction == "out" else {}
        return {"image": task.moment.shot.pixels().copy()} | {
            k: v.astype(np.float32) for k, v in values.items()
        }


class SensedEnv(gymnasium.Env[Vector, Vector]):
    """Features in place of pixels, and one step of the peg that the arms share."""

    def __init__(self, task: PegTask) -> None:
        """It takes the task over, and closes it."""
        self.task, self._taking_apart = task, task.direction == "out"
        self.action_space = Box(-1, 1, (6,))
        self.observation_space = Box(-8, 8, (FEATURES + 6 * self._taking_apart,))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Vector, Info]:
        super().reset(seed=seed)
        self.task.reset(self.np_random)
        self._decisions = 0
        if not self._taking_apart:
            self._senses = self.task.recipe.senses(draw_mistake(self.np_random))
        return self._observe(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, Info]:
        task, moment = self.task, self.task.moment
        step = task.recipe.on_base(action.astype(float), self._features)
        step = step * (reach_out if self._taking_apart else reach)(moment.relative[2])
        reward, success, overload = task.advance(shared(step, moment.poses[1], task.cell.sensors.arms))
        self._decisions += 1
        # A halted cell stays where it is, so ending early saves the learner nothing.
        gained = for_learner(reward) / (1 - DISCOUNT if overload else 1)
        info = {"is_success": success}
        return self._observe(), gained, success or overload, self._decisions == DECISIONS, info

    def close(self) -> None:
        self.task.close()

    def _observe(self) -> Vector:
        task = self.task
        if self._taking_apart:
            self._features = out_features(task.recipe, task.moment, task.moment.relative[2], task.goal)
        else:
            self._features = self._senses.read(task.moment)
        return self._features
