"""The teach job: make a recipe, then prove it with ten insertions."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

import numpy as np

from pegwise.core.jobs import PROOF_TRIALS, TeachRequest
from pegwise.core.protocol import NewRecipe
from pegwise.core.results import ADVICE, Progress, TeachReport
from pegwise.jobs.fingers import with_own_fingers
from pegwise.jobs.motion import Motion
from pegwise.jobs.preflight import space_from, tell
from pegwise.jobs.task import JobFailed, Task
from pegwise.skills.driver import Driver, turn_from, turned
from pegwise.skills.seam import proof as seam_proof
from pegwise.skills.seam.feel import feel_hole
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.touch import proof as touch_proof
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.skill import TouchSkill
from pegwise.skills.trial import Skill

ASKING_S = 120


def teach_job(motion: Motion, request: TeachRequest) -> str:
    return _teach_seam(motion, request) if request.skill == "seam" else _teach_touch(motion, request)


def _teach_seam(motion: Motion, request: TeachRequest) -> str:
    share = 0.5 if request.method == "default" and request.realtime else 0.85
    motion.rig.seat(motion.task.assignment.seed, request.fault)
    _clear_space(motion, request)
    recipe, share = (
        (_feel_again(motion), 0.1) if request.prove_again else (_learn(motion, request, share), share)
    )

    def prepare(done: int) -> None:
        seam_proof.prepare_proof(motion.cell, recipe, seam_proof.PROOF_STARTS[done])

    return _prove(motion, SeamSkill(recipe), prepare, share)


def _clear_space(motion: Motion, request: TeachRequest) -> None:
    """On a real cell, nothing moves until the space fits the workspace and a person has agreed to it."""
    task, setup = motion.task, motion.task.assignment.setup
    if setup is None:
        return
    space = space_from(motion.cell.step([None]).arm.pose, setup)
    tell(task, space=space, asking=request.ask_first and space.refusal is None)
    if space.refusal is not None:
        raise JobFailed(space.refusal)
    spans = (
        f"{axis} {a:.0f} to {b:.0f}" for axis, a, b in zip("xyz", space.low_mm, space.high_mm, strict=True)
    )
    task.reporter.log(f"The peg's tip will stay within {', '.join(spans)} mm.")
    task.reporter.log(f"The tool may turn {space.turn_deg:g}° about the peg, and lean {space.lean_deg:g}°.")
    if request.ask_first:
        deadline_s = motion.rig.time_s + ASKING_S
        while motion.link.go_ahead != task.assignment.job_id:
            motion.report(Progress(stage="Waiting for the go-ahead", fraction=0))
            if motion.cell.step([None]).time_s > deadline_s:
                raise JobFailed(f"Nobody gave the go-ahead within {ASKING_S} s, so nothing moved.")
        tell(task, space=space)


def _feel_again(motion: Motion) -> Recipe:
    """The recipe in use, with the hole where the tool feels it now."""
    proven, cell = Recipe.from_bytes(motion.task.fetch_recipe()), motion.cell
    progress = Progress(stage="Feeling for the hole", fraction=0)
    fit = feel_hole(Driver(cell, "teach", lambda: motion.report(progress)), turning=proven.card.method.turn)
    if fit.play_rad is not None:  # the camera's calibration holds for the taught angle; sight finds any other
        felt = np.array(fit.rotation)
        rotation = turned(felt, turn_from(felt, np.array(proven.card.fit.rotation)))
        fit = fit.model_copy(update={"rotation": tuple(rotation.tolist())})
    now = {"fit": fit, "exposure": cell.exposure, "limits": cell.limits}
    recipe = replace(proven, card=proven.card.model_copy(update=now))
    _hand_in(motion.task, recipe, None)
    return recipe


def touch_recipe(motion: Motion) -> TouchRecipe:
    """The job's weights, told the size and depth of its part."""
    weights, part = TouchRecipe.load(motion.task.fetch_weights(), motion.cell.sensors.arms), motion.scene.part
    weights = with_own_fingers(motion, weights)
    sizes = {"size_m": part.size_mm / 1000, "depth_m": part.depth_mm / 1000}
    return replace(weights, card=weights.card.model_copy(update=sizes))


def _teach_touch(motion: Motion, request: TeachRequest) -> str:
    recipe = (
        with_own_fingers(motion, TouchRecipe.from_bytes(motion.task.fetch_recipe()))
        if request.prove_again
        else touch_recipe(motion)
    )
    motion.rig.seat(motion.task.assignment.seed)
    _hand_in(motion.task, recipe, None)

    def prepare(done: int) -> None:
        touch_proof.prepare_proof(motion.cell, recipe, touch_proof.PROOF_STARTS[done], first=done == 0)

    return _prove(motion, TouchSkill(recipe, motion.cell.stage), prepare, 0)


def _prove(motion: Motion, skill: Skill, prepare: Callable[[int], None], share: float) -> str:
    """`share` of the job's time has passed before the proof."""
    for done in range(PROOF_TRIALS):
        stage = f"Proof insertion {done + 1} of {PROOF_TRIALS}"
        fraction = share + (1 - share) * done / PROOF_TRIALS
        motion.report(Progress(stage=stage, fraction=fraction), log_stage=False)
        prepare(done)
        failure = motion.trial(skill, done + 1).failure
        if failure is not None:
            raise JobFailed(f"{stage} failed, so the new recipe is not in use. {ADVICE[failure]}")
    motion.rig.rest()
    return f"All {PROOF_TRIALS} proof insertions passed. The new recipe is in use."


def _hand_in(task: Task, recipe: Recipe | TouchRecipe, found: TeachReport | None) -> None:
    file = task.folder / "recipe.safetensors"
    file.write_bytes(recipe.to_bytes())
    card, sha256 = recipe.card.model_dump(mode="json"), task.outbox.upload(file)
    made = NewRecipe(id=uuid4(), parent_id=task.assignment.recipe_id, sha256=sha256, card=card, report=found)
    task.hand_in("recipe", made)


def _learn(motion: Motion, request: TeachRequest, share: float) -> Recipe:
    task, assignment = motion.task, motion.task.assignment
    weights = task.fetch_weights()
    start_from = Recipe.from_bytes(task.fetch_recipe()) if assignment.recipe else None
    if start_from is not None:
        task.reporter.log("Starting from a recipe that this part already has.")

    def report(progress: Progress) -> None:
        motion.report(progress.model_copy(update={"fraction": share * progress.fraction}))

    sweep = motion.start_recording("sweep.mcap")
    try:
        method = METHODS[request.method]
        recipe, found = teach(motion.cell, method, report=report, start_from=start_from, weights=weights)
    finally:  # a refused Teach is the one whose recording people want
        if motion.end_recording():
            task.hand_in_file(sweep)
    _hand_in(task, recipe, found)
    if (play_rad := recipe.card.fit.play_rad) is not None:
        task.reporter.log(f"The peg is keyed, with {np.degrees(play_rad):.1f}° of play either way.")
    if recipe.card.fit.post:
        task.reporter.log("This part goes over a post, which is found by its edges.")
    before, after = found.error_before_mm, found.error_after_mm
    task.reporter.log(f"The median error on held-back frames went from {before:.2f} to {after:.2f} mm.")
    return recipe
