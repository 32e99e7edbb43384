"""A training run's folder: its settings, checkpoints and finished weights."""

import subprocess
from abc import abstractmethod
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from pegwise.core.errors import BadInput
from pegwise.models.store import Tensors, load_card, load_weights, save_weights

Algorithm = Literal["sac", "td3", "ppo"]


class RunSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    seed: int = Field(default=0, ge=0, lt=2**32)
    budget: float = Field(default=1.0, gt=0, le=10, description="Scales the frames and steps of every stage")

    @property
    @abstractmethod
    def command(self) -> str:
        """What makes this run, and tells it from any other."""


class TrainSettings(RunSettings):
    algorithm: Algorithm = "sac"

    @property
    def command(self) -> str:
        return f"pegwise train seam --seed {self.seed} --algorithm {self.algorithm} --budget {self.budget}"


Settings = TypeVar("Settings", bound=RunSettings)


def _commit() -> str | None:
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists():
        return None
    return subprocess.run(
        ["git", "rev-parse", "HEAD"], cwd=checkout, capture_output=True, text=True
    ).stdout.strip()


@dataclass(frozen=True)
class Run(Generic[Settings]):
    folder: Path
    settings: Settings

    def scaled(self, full: int, least: int) -> int:
        return max(least, round(full * self.settings.budget))

    def _card(self, name: str) -> dict[str, Any] | None:
        card = load_card(self.folder, name)
        if card and card["command"] != self.settings.command:
            raise BadInput(f"{self.folder}: this holds the run `{card['command']}`. Choose another folder")
        return card

    def scores(self, name: str) -> dict[str, float] | None:
        """None until that network is finished."""
        card = self._card(name)
        return (card and card["scores"]) or None

    def finish(
        self, name: str, tensors: Tensors, scores: dict[str, float], inner: BaseModel | None = None
    ) -> None:
        card = {
            "command": self.settings.command,
            "seed": self.settings.seed,
            "version": version("pegwise"),
            "commit": _commit(),
        }
        save_weights(
            self.folder, name, tensors, card | {"scores": {k: round(v, 4) for k, v in scores.items()}}, inner
        )
        for suffix in ("json", "safetensors"):
            (self.folder / f"{name}-checkpoint.{suffix}").unlink(missing_ok=True)

    def checkpoint(self, name: str, tensors: Tensors, step: int) -> None:
        save_weights(
            self.folder, f"{name}-checkpoint", tensors, {"command": self.settings.command, "step": step}
        )

    def resume(self, name: str) -> tuple[Tensors | None, int]:
        card = self._card(f"{name}-checkpoint")
        return (load_weights(self.folder, f"{name}-checkpoint"), card["step"]) if card else (None, 0)
