"""`pegwise train touch`: the three stages in one process. Run again, it goes on from its checkpoints."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
import torch

from pegwise.cell.tactile import TouchBasis
from pegwise.core.errors import BadInput, PegwiseError
from pegwise.core.results import Progress, Report
from pegwise.core.sensors import Sensors
from pegwise.models.eyes import Eyes
from pegwise.models.store import Tensors, load_card, load_weights, under
from pegwise.sim.cell import SimCell
from pegwise.sim.model import GRASP_N_M
from pegwise.sim.piece import seated_poses
from pegwise.skills.touch.presses import press
from pegwise.skills.touch.recipe import TouchCard, TouchRecipe, weights_name
from pegwise.training.accelerator import accelerated
from pegwise.training.policy import export
from pegwise.training.runs import Run
from pegwise.training.touch.env import SensedEnv
from pegwise.training.touch.episodes import Episodes, recorded, simulate, transitions
from pegwise.training.touch.eyes import fit_eyes
from pegwise.training.touch.learner import Learner, Transitions
from pegwise.training.touch.reinforce import reinforce
from pegwise.training.touch.rollouts import record_demonstration, record_trial, success_rate
from pegwise.training.touch.settings import METHODS, TouchSettings
from pegwise.training.touch.task import PegTask

_PRESSES, _PRESS_FRAMES = 70, 30  # the paper's 2,100 frames
_OUT_STEPS, _DEMONSTRATIONS, _EYE_STEPS, _CLONING_STEPS, _IN_STEPS = 8000, 1000, 10_000, 10_000, 60_000
_CHUNK = 100
_RECORDED_SHARE = 0.2  # of the expert data, however few the recordings are
_STAGES = {
    "Learning to take apart": 0.05,
    "Reversing demonstrations": 0.15,
    "Training the encoder": 0.3,
    "Learning to insert": 0.5,
}
"""With their shares of the time."""


class _Trainer:
    def __init__(self, run: Run[TouchSettings], report: Report, on_rollout: Callable[[Path], None]) -> None:
        self._run, self._settings, self._report, self._on_rollout = run, run.settings, report, on_rollout
        self._method = METHODS[run.settings.method]
        folder = run.settings.start_from
        self._known = load_weights(folder, _start_name(folder, run.settings.arms)) if folder else {}

    def train(self) -> None:
        settings = self._settings
        recipe = self._stage("touch-basis", self._blank(), self._fit_basis)
        own = [recorded(path, recipe) for path in settings.demonstrations]  # refused before the long work
        recipe = self._stage("touch-out", recipe, self._learn_out)
        episodes = self._demonstrations(recipe)
        recipe = self._stage("touch-eyes", recipe, lambda recipe: self._fit_eyes(recipe, episodes))
        recipe = replace(recipe, card=recipe.card.model_copy(update={"uses": self._method.uses}))
        recipe = self._learn_in(recipe, lambda: self._expert(recipe, episodes, own))
        scores = {"success": success_rate(recipe, settings.scenes, self._run.scaled(50, 1))}
        self._on_rollout(
            record_trial(self._run.folder / "rollout-inserting.mcap", recipe, settings.scenes[0])
        )
        self._run.finish(weights_name(settings.arms), recipe.weights, scores, recipe.card)

    def _progress(self, stage: str) -> Callable[..., None]:
        before = sum(list(_STAGES.values())[: list(_STAGES).index(stage)])

        def report(share: float, step: int | None = None, metrics: dict[str, float] | None = None) -> None:
            fraction = min(before + share * _STAGES[stage], 1)
            self._report(Progress(stage=stage, fraction=fraction, step=step, metrics=metrics or {}))

        return report

    def _rng(self, *key: int) -> np.random.Generator:
        return np.random.default_rng([self._settings.seed, 4, *key])

    def _blank(self) -> TouchRecipe:
        scene, arms = self._settings.scenes[0], self._settings.arms
        if self._settings.share:
            return TouchRecipe(TouchRecipe.load(self._settings.share, arms).card, {})
        card = TouchCard(
            sensors=Sensors.for_touch(arms),
            size_m=max(scene.part.size_mm for scene in self._settings.scenes) / 1000,
            depth_m=scene.part.depth_mm / 1000,
            grasp_n_m=GRASP_N_M / arms,
            latency_s=scene.camera.latency_ms / 1000,
        )
        return TouchRecipe(card, {})

    def _stage(
        self, name: str, recipe: TouchRecipe, work: Callable[[TouchRecipe], tuple[Tensors, dict[str, float]]]
    ) -> TouchRecipe:
        if self._settings.share is None and self._run.scores(name) is None:
            torch.manual_seed(self._settings.seed)
            self._run.finish(name, *work(recipe))
        tensors = load_weights(self._settings.share or self._run.folder, name)
        return recipe.adding(name.removeprefix("touch-"), tensors)

    def _fit_basis(self, recipe: TouchRecipe) -> tuple[Tensors, dict[str, float]]:
        rng, pressed, scenes = self._rng(0), [], self._settings.scenes
        for scene in scenes:
            with SimCell(scene, sensors=recipe.card.sensors) as cell:
                for index in range(_PRESSES // len(scenes) + 1):
                    self._progress("Learning to take apart")(0)
                    piece = cell.draw_piece(rng)
                    poses = seated_poses(
                        piece, recipe.card.depth_m if index % 3 == 0 else -0.0003, cell.sensors.arms
                    )
                    poses[0, :2] += rng.uniform(-0.002, 0.002, 2) * (index % 3 > 0)  # most press on the rim
                    cell.place(piece, rng, poses=poses)
                    pressed.append(press(cell, self._run.scaled(_PRESS_FRAMES, 12), rng))
        flows, loads = map(np.concatenate, zip(*pressed, strict=True))
        basis = TouchBasis.fit(flows, loads)
        missed = basis.load(basis.features(flows)) - loads
        scores = {"force_error_n": float(missed[:, :3].std()), "moment_error_nm": float(missed[:, 3:].std())}
        return {name: torch.from_numpy(values) for name, values in asdict(basis).items()}, scores

    def _learn_out(self, recipe: TouchRecipe) -> tuple[Tensors, dict[str, float]]:
        report = self._progress("Learning to take apart")
        if self._known:  # taking apart does not depend on the part
            return under("out", self._known), {"steps": 0}
        with SensedEnv(PegTask("out", self._settings.scenes, recipe, randomise=False)) as env:
            learner = reinforce(
                self._run, "touch-out", env, self._run.scaled(_OUT_STEPS, 2000), report, "peg-out", {}
            )
        return export(learner).state_dict(), {"success": float(np.mean(learner.ep_success_buffer or [0]))}

    def _demonstrations(self, recipe: TouchRecipe) -> list[Episodes]:
        """In chunks, each a checkpoint. Every second chunk has the random sideways action."""
        run, report = self._run, self._progress("Reversing demonstrations")
        if (shared := self._settings.share) is not None:
            names = sorted(path.stem for path in shared.glob("touch-demonstrations-*.safetensors"))
            return [Episodes.of(load_weights(shared, name)) for name in names]
        wanted = run.scaled(_DEMONSTRATIONS, 8)
        count = 2 * math.ceil(wanted / (2 * _CHUNK))
        names, size = (
            [f"touch-demonstrations-{index:03}" for index in range(count)],
            math.ceil(wanted / count),
        )
        with closing(PegTask("out", self._settings.scenes, recipe, randomise=True)) as task:
            for index, name in enumerate(names):
                if run.scores(name) is not None:
                    continue
                rng, made, tried = self._rng(1, index), list[Episodes](), 0
                while len(made) < size:
                    if (tried := tried + 1) > 10 * size + 30:
                        raise PegwiseError(
                            "Too few replays seat the peg. Train with more clearance or budget."
                        )
                    made += filter(None, [simulate(task, rng, sideways=index % 2 == 1)])
                    report((index + len(made) / size) / count)
                run.finish(name, Episodes.joined(made).tensors(), {"replays_seated": size / tried})
        self._on_rollout(
            record_demonstration(run.folder / "rollout-reversed.mcap", recipe, self._settings.scenes[0])
        )
        return [Episodes.of(load_weights(run.folder, name)) for name in names]

    def _fit_eyes(self, recipe: TouchRecipe, episodes: list[Episodes]) -> tuple[Tensors, dict[str, float]]:
        run, report, history = self._run, self._progress("Training the encoder"), list[dict[str, float]]()
        weights, first = run.resume("touch-eyes")
        weights = weights or under("eyes", self._known)
        eyes, steps = Eyes.of(weights) if weights else Eyes(), run.scaled(_EYE_STEPS, 5)

        def recent() -> dict[str, float]:
            return {
                f"{name} loss": float(np.mean([row[name] for row in history[-50:]])) for name in history[0]
            }

        def on_step(step: int, losses: dict[str, float]) -> None:
            history.append(losses)
            report(step / steps, step, recent() if step % 50 == 0 else None)
            if step % 500 == 499 and step + 1 < steps:
                run.checkpoint("touch-eyes", eyes.state_dict(), step + 1)

        rate = 1e-3 if self._known else 4e-3
        with accelerated(eyes):
            fit_eyes(eyes, Episodes.joined(episodes), recipe.card.size_m, range(first, steps), rate, on_step)
        return eyes.state_dict(), recent()

    def _expert(self, recipe: TouchRecipe, episodes: list[Episodes], own: list[Episodes]) -> Transitions:
        rng, parts = self._rng(2), []
        for chunk in episodes[:: 1 if self._method.sideways else 2]:
            self._progress("Learning to insert")(0)
            parts.append(transitions(chunk, recipe, rng))
        if own:
            rows = sum(len(part.features) for part in parts) * _RECORDED_SHARE / (1 - _RECORDED_SHARE)
            mine = transitions(Episodes.joined(own), recipe, rng)
            parts += [mine] * max(1, round(rows / len(mine.features)))
        return Transitions(*map(torch.cat, zip(*parts, strict=True)))

    def _learn_in(self, recipe: TouchRecipe, make_expert: Callable[[], Transitions]) -> TouchRecipe:
        run, method, scenes = self._run, self._method, self._settings.scenes
        report, steps = self._progress("Learning to insert"), run.scaled(_IN_STEPS, 60)
        expert = make_expert() if method.supervised or method.cloning or method.expert_share else None
        if expert and method.supervised:
            with SensedEnv(PegTask("in", scenes, recipe, randomise=True)) as env:
                cloner = Learner(env, self._settings.seed, 1, 0)
            cloner.follow(expert)
            cloner.cloning = 1.0
            for _ in range(min(steps, _CLONING_STEPS)):
                cloner.clone_once()
                report(0)
            recipe = recipe.adding("base" if method.reinforced else "policy", export(cloner).state_dict())
        if not method.reinforced:
            return recipe

        known = {} if method.supervised else under("in-learner", self._known)
        with SensedEnv(PegTask("in", scenes, recipe, randomise=True)) as env:
            learner = reinforce(
                run, weights_name(self._settings.arms), env, steps, report, "peg-in", known, expert
            )
        return recipe.adding("policy", export(learner).state_dict()).adding("in-learner", learner.state())


def _start_name(folder: Path, arms: int) -> str:
    """Weights for the other number of arms will do, since the policies read no finger directly."""
    return weights_name(arms) if load_card(folder, weights_name(arms)) else weights_name(3 - arms)


def train_touch(
    folder: Path,
    settings: TouchSettings,
    report: Report = lambda _: None,
    on_rollout: Callable[[Path], None] = lambda _: None,
) -> dict[str, float]:
    """Gives the scores. `on_rollout` gets each sample rollout, as a recording in the folder."""
    if len({(scene.part.depth_mm, scene.camera.latency_ms) for scene in settings.scenes}) > 1:
        raise BadInput("The scenes of one run must agree in part.depth_mm and camera.latency_ms.")
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    run, name = Run(folder, settings), weights_name(settings.arms)
    if run.scores(name) is None:
        _Trainer(run, report, on_rollout).train()
    return run.scores(name) or {}
