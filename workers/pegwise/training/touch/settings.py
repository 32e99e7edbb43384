"""What `pegwise train touch` can be asked for. The paper's comparisons are settings of the one trainer."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from pegwise.core.jobs import TouchMethod
from pegwise.core.scene import PartSpec, Scene, Shape, StartSpec
from pegwise.core.sensors import Arms
from pegwise.skills.touch.senses import Uses
from pegwise.training.runs import RunSettings

START = StartSpec(offset_mm=20.0, height_mm=60.0, yaw_deg=3.0, tilt_deg=3.0, grasp_mm=2.0)


def _red(name: str, shape: Shape) -> Scene:
    part = PartSpec(shape=shape, size_mm=20.0, clearance_mm=1.0, surface="#c82828", peg_color="#c82828")
    return Scene(name=name, part=part, start=START)


SEEN = (_red("Red cube", "square"), _red("Red D", "d"))
"""The paper's two seen parts."""


class Method(NamedTuple):
    uses: Uses = Uses()
    sideways: bool = True  # half the demonstrations have the random action
    expert_share: float = 0.3  # of a batch, at the start
    cloning: float = 0.05  # the loss's weight, at the start
    supervised: bool = False  # first clone the demonstrations alone
    reinforced: bool = True


METHODS: dict[TouchMethod, Method] = {
    "default": Method(),
    "direct": Method(expert_share=0, cloning=0),
    "supervised": Method(supervised=True, reinforced=False),
    "residual": Method(expert_share=0, cloning=0, supervised=True),
    "no-vision": Method(Uses(vision=False)),
    "no-touch": Method(Uses(touch=False)),
    "poses-only": Method(Uses(vision=False, touch=False)),
    "no-sideways": Method(sideways=False),
    "no-hybrid": Method(expert_share=0),
    "no-cloning": Method(cloning=0),
}


class TouchSettings(RunSettings):
    arms: Arms = 2
    method: TouchMethod = "default"
    scenes: tuple[Scene, ...] = Field(default=SEEN, min_length=1)
    start_from: Path | None = Field(default=None, description="A folder of weights to train on from")
    share: Path | None = Field(default=None, description="A finished run whose first two stages are used")
    demonstrations: tuple[Path, ...] = Field(default=(), description="Recordings from a cell, to mix in")

    @property
    def command(self) -> str:
        """Files are named by what they hold, so that a run resumes wherever they now lie."""
        words = f"--seed {self.seed} --arms {self.arms} --method {self.method} --budget {self.budget}"
        if self.scenes != SEEN:
            photoless = [scene.model_dump_json(exclude={"part": {"surface"}}) for scene in self.scenes]
            words += f" --scene sha256:{hashlib.sha256(''.join(photoless).encode()).hexdigest()[:12]}"
        words += " --start-from WEIGHTS" * bool(self.start_from) + " --share RUN" * bool(self.share)
        return f"pegwise train touch {words}" + " --demonstration FILE" * len(self.demonstrations)
