"""The run job: a number of insertions with the recipe that was in use when it was asked for."""

from pegwise.core.jobs import RunRequest
from pegwise.core.results import ADVICE, Progress
from pegwise.jobs.motion import Motion, assigned_recipe
from pegwise.jobs.task import JobFailed
from pegwise.skills.seam.skill import SeamSkill

NEEDS_A_PERSON = ("blocked", "overload")


def run_job(motion: Motion, request: RunRequest) -> str:
    recipe = assigned_recipe(motion.task)
    assert recipe is not None
    skill = SeamSkill(recipe, speed_m_s=request.speed_mm_s / 1000)
    seated = 0
    for done in range(request.count):
        stage = f"Insertion {done + 1} of {request.count}"
        motion.report(Progress(stage=stage, fraction=done / request.count), log_stage=False)
        motion.cell.load_piece(
            (motion.task.assignment.seed, done), blocked=request.fault == "blocked" and done == 0
        )
        result = motion.trial(skill, done + 1)
        if result.failure is not None and result.failure in NEEDS_A_PERSON:
            raise JobFailed(ADVICE[result.failure])
        seated += result.success
    return f"{seated} of {request.count} seated."
