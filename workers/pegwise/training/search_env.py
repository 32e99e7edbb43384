"""`Search-v0`: the transfer paper's hole search, through the same cell, controller and guard as a trial."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray

from pegwise.cell.interface import WRIST
from pegwise.core.scene import load_scene
from pegwise.models.dbem import LATENT, Dbem
from pegwise.models.store import load_weights
from pegwise.sim.cell import SimCell
from pegwise.sim.model import GRASP_N_M
from pegwise.skills.seam.feel import Fit
from pegwise.skills.seam.insertion import Insertion
from pegwise.skills.seam.skill import PAPER_SPEED_M_S
from pegwise.skills.seam.steering import policy_aim
from pegwise.training.source import SOURCE, PatchCamera

Vector = NDArray[np.float32]

_ALPHA, _STEP_MIN_MM, _STEP_PENALTY = 0.01, 0.5, 0.005
_NEAR_MM, _FAR_MM = 0.5, 10.0  # the paper names these two bounds but gives no values


def reward_terms(before_mm: float, after_mm: float, far_mm: float, inserted: bool) -> dict[str, float]:
    """The paper's equations 1 to 3, from the tip's distance to the hole's mouth."""
    change = after_mm - before_mm
    return {
        "approach": -_ALPHA * change if change > -_STEP_MIN_MM else 0.0,
        "stay": -1.0 if after_mm > far_mm else 0.01 if after_mm < _NEAR_MM else 0.0,
        "inserted": float(inserted),
        "step": -_STEP_PENALTY,
    }


class SearchEnv(gymnasium.Env[Vector, Vector]):
    """Observes the encoder's latent; acts in x, y and z at 20 Hz. Ends when the peg enters or strays.

    Without `scene`, this is the paper's source task. `weights` is a folder from `pegwise train seam`.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 20}  # noqa: RUF012

    def __init__(
        self,
        scene: str | Path | None = None,
        weights: str | Path | None = None,
        render_mode: str | None = None,
    ) -> None:
        self.observation_space = gymnasium.spaces.Box(-1, 1, (LATENT,))
        self.action_space = gymnasium.spaces.Box(-1, 1, (3,))
        self.render_mode = render_mode
        self._dbem = Dbem()
        self._dbem.load_state_dict(load_weights(Path(weights) if weights else None, "seam-dbem"))
        self._cell = SimCell(load_scene(Path(scene)) if scene else SOURCE)
        self._camera = PatchCamera(self._cell)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        cell = self._cell
        self._camera.new_piece(self.np_random)
        fit = Fit(
            mouth_m=tuple(cell.piece.hole_m),
            rotation=(0, 0, 0),
            depth_m=cell.physics.part.floor_m,
            clearance_m=cell.scene.part.clearance_mm / 1000,
            axial_n_m=GRASP_N_M,
            sideways_n_m=GRASP_N_M,
        )
        self._insertion = Insertion(fit, PAPER_SPEED_M_S)
        self._observation = cell.tare()
        while WRIST not in self._observation.frames:
            self._observation = cell.step([None])
        self._distance_mm = self._true_distance_mm()
        self._far_mm = max(_FAR_MM, self._distance_mm + 2)
        return self._observe(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        aim = policy_aim(np.clip(action, -1, 1).astype(float), self._insertion)
        self._observation = self._cell.step([self._insertion.search(aim)])
        latent, inserted = self._observe(), not self._insertion.steered
        before_mm, self._distance_mm = self._distance_mm, self._true_distance_mm()
        terms = reward_terms(before_mm, self._distance_mm, self._far_mm, inserted)
        ended = inserted or self._distance_mm > self._far_mm
        return latent, sum(terms.values()), ended, False, {"is_success": inserted, "reward_terms": terms}

    def render(self) -> Any:
        frame = self._observation.frames[WRIST]
        return frame.crop(frame.bounds) if self.render_mode else None

    def close(self) -> None:
        self._cell.close()

    def _true_distance_mm(self) -> float:
        return 1000 * float(np.linalg.norm(self._cell.physics.tip_from_mouth_m()))

    @torch.no_grad()
    def _observe(self) -> Vector:
        self._insertion.observe(self._observation)
        latent: Vector = self._dbem.encode(self._camera.pair(self._observation.frames[WRIST])[None])[
            0
        ].numpy()
        return latent
