"""The teach job: make a recipe, then prove it with ten insertions."""

from collections.abc import Callable
from dataclasses import replace
from uuid import uuid4

from pegwise.core.jobs import PROOF_TRIALS, TeachRequest
from pegwise.core.protocol import NewRecipe
from pegwise.core.results import ADVICE, Progress, TeachReport
from pegwise.jobs.motion import Motion
from pegwise.jobs.task import JobFailed, Task
from pegwise.skills.seam import proof as seam_proof
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach
from pegwise.skills.touch import proof as touch_proof
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.skill import TouchSkill
from pegwise.skills.trial import Skill


def teach_job(motion: Motion, request: TeachRequest) -> str:
    return _teach_seam(motion, request) if request.skill == "seam" else _teach_touch(motion)


def _teach_seam(motion: Motion, request: TeachRequest) -> str:
    share = 0.5 if request.method == "default" and request.realtime else 0.85
    recipe = _learn(motion, request, share)

    def prepare(done: int) -> None:
        seam_proof.prepare_proof(motion.cell, recipe, seam_proof.PROOF_STARTS[done])

    return _prove(motion, SeamSkill(recipe), prepare, share)


def touch_recipe(motion: Motion) -> TouchRecipe:
    """The job's weights, told the size and depth of its part."""
    weights, part = TouchRecipe.load(motion.task.fetch_weights(), motion.cell.sensors.arms), motion.scene.part
    weights.require(motion.cell.sensors, "This cell")
    sizes = {"size_m": part.size_mm / 1000, "depth_m": part.depth_mm / 1000}
    return replace(weights, card=weights.card.model_copy(update=sizes))


def _teach_touch(motion: Motion) -> str:
    recipe = touch_recipe(motion)
    _hand_in(motion.task, recipe, None)
    motion.rig.present(motion.task.assignment.seed, seated=True)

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

    motion.rig.present(
        assignment.seed, seated=request.fault != "unseated", blocked=request.fault == "blocked"
    )
    sweep = motion.start_recording("sweep.mcap")
    try:
        method = METHODS[request.method]
        recipe, found = teach(motion.cell, method, report=report, start_from=start_from, weights=weights)
    finally:  # a refused Teach is the one whose recording people want
        if motion.end_recording():
            task.hand_in_file(sweep)
    _hand_in(task, recipe, found)
    before, after = found.error_before_mm, found.error_after_mm
    task.reporter.log(f"The median error on held-back frames went from {before:.2f} to {after:.2f} mm.")
    return recipe
