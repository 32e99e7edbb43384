"""The teach job: Teach, then the proof insertions."""

from uuid import uuid4

from pegwise.core.jobs import TeachRequest
from pegwise.core.protocol import NewRecipe
from pegwise.core.results import ADVICE, Progress
from pegwise.jobs.motion import Motion, assigned_recipe
from pegwise.jobs.task import JobFailed
from pegwise.skills.seam.methods import METHODS
from pegwise.skills.seam.proof import PROOF_STARTS, prepare_proof
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.seam.teach import teach


def teach_job(motion: Motion, request: TeachRequest) -> str:
    # The share of the job's time that passes before the proof.
    share = 0.5 if request.method == "default" and request.realtime else 0.85
    recipe = _learn(motion, request, share)
    skill, count = SeamSkill(recipe), len(PROOF_STARTS)
    for done, start in enumerate(PROOF_STARTS):
        stage = f"Proof insertion {done + 1} of {count}"
        motion.report(Progress(stage=stage, fraction=share + (1 - share) * done / count), log_stage=False)
        prepare_proof(motion.cell, recipe, start)
        failure = motion.trial(skill, done + 1).failure
        if failure is not None:
            raise JobFailed(f"{stage} failed, so the new recipe is not in use. {ADVICE[failure]}")
    return f"All {count} proof insertions passed. The new recipe is in use."


def _learn(motion: Motion, request: TeachRequest, share: float) -> Recipe:
    task, assignment = motion.task, motion.task.assignment
    weights = task.folder / "weights" if assignment.weights else None
    for name, sha256 in assignment.weights.items():
        task.client.download(sha256, task.folder / "weights" / name)
    start_from = assigned_recipe(task)
    if start_from is not None:
        task.reporter.log("Starting from a recipe that this part already has.")

    def report(progress: Progress) -> None:
        motion.report(progress.model_copy(update={"fraction": share * progress.fraction}))

    motion.cell.load_piece(
        assignment.seed, seated=request.fault != "unseated", blocked=request.fault == "blocked"
    )
    sweep = motion.start_recording("sweep.mcap")
    try:
        method = METHODS[request.method]
        recipe, found = teach(motion.cell, method, report=report, start_from=start_from, weights=weights)
    finally:  # a refused Teach is the one whose recording people want
        if motion.end_recording():
            task.hand_in_file(sweep)
    file = task.folder / "recipe.safetensors"
    file.write_bytes(recipe.to_bytes())
    card, sha256 = recipe.card.model_dump(mode="json"), task.outbox.upload(file)
    made = NewRecipe(id=uuid4(), parent_id=assignment.recipe_id, sha256=sha256, card=card, report=found)
    task.hand_in("recipe", made)
    before, after = found.error_before_mm, found.error_after_mm
    task.reporter.log(f"The median error on held-back frames went from {before:.2f} to {after:.2f} mm.")
    return recipe
