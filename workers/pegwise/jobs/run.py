"""The run job: a number of insertions with the recipe that was in use when it was asked for."""

from pegwise.core.jobs import RunRequest
from pegwise.core.results import ADVICE, Progress
from pegwise.jobs.motion import Motion
from pegwise.jobs.produce import produce_job
from pegwise.jobs.task import JobFailed
from pegwise.skills.seam.recipe import Recipe
from pegwise.skills.seam.skill import SeamSkill
from pegwise.skills.touch.recipe import TouchRecipe
from pegwise.skills.touch.skill import TouchSkill
from pegwise.skills.trial import Skill

NEEDS_A_PERSON = ("blocked", "overload")


def _skill(motion: Motion, request: RunRequest) -> tuple[Recipe | TouchRecipe, Skill]:
    blob = motion.task.fetch_recipe()
    if request.skill == "seam":
        taught = Recipe.from_bytes(blob)
        return taught, SeamSkill(taught, speed_m_s=request.speed_mm_s / 1000)
    recipe = TouchRecipe.from_bytes(blob)
    recipe.require(motion.cell.sensors, "This cell")
    return recipe, TouchSkill(recipe, motion.cell.stage)


def run_job(motion: Motion, request: RunRequest) -> str:
    if request.production is not None:
        return produce_job(motion, request)
    recipe, skill = _skill(motion, request)
    seated = 0
    for done in range(request.count):
        stage = f"Insertion {done + 1} of {request.count}"
        motion.report(Progress(stage=stage, fraction=done / request.count), log_stage=False)
        motion.rig.present((motion.task.assignment.seed, done), recipe, request.fault if done == 0 else None)
        result = motion.trial(skill, done + 1)
        if result.failure is not None and result.failure in NEEDS_A_PERSON:
            raise JobFailed(ADVICE[result.failure])
        seated += result.success
    motion.rig.rest()
    return f"{seated} of {request.count} seated."
