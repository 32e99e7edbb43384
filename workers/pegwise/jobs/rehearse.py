"""The rehearse job: under each lighting, Teach and then trials on new pieces, as the benchmark runs them."""

from pydantic import BaseModel

from pegwise.bench.seam import Protocol, teach_and_prove
from pegwise.bench.trials import counts, on_new_piece, one_thread
from pegwise.core.errors import Halted, TeachRefused
from pegwise.core.files import write_durably
from pegwise.core.jobs import RehearseRequest
from pegwise.core.rehearsal import REHEARSAL_FILE, LightingOutcome, Outcome, Rehearsal
from pegwise.core.results import Progress, Report, TrialResult
from pegwise.core.scene import Scene, StartSpec
from pegwise.jobs.task import JobFailed, Task
from pegwise.sim.cell import SimCell
from pegwise.skills.seam.skill import SeamSkill

_TEACH_IN_TRIALS = 40  # Teach and its proof take about as long to simulate as this many trials


class _Done(BaseModel):
    """Kept in the job's folder, so that a later attempt goes on with the next lighting."""

    lightings: list[LightingOutcome] = []
    results: list[TrialResult] = []


def _rehearse(scene: Scene, protocol: Protocol, report: Report, done: _Done) -> None:
    name, teaching = scene.lighting.name, _TEACH_IN_TRIALS / (_TEACH_IN_TRIALS + protocol.trials)
    results, teach_s, refused = [], None, None

    def on_teach(progress: Progress) -> None:
        report(Progress(stage=f"Teaching under {name}", fraction=0.7 * teaching * progress.fraction))

    try:
        recipe, taught = teach_and_prove(scene, "default", protocol, on_teach)
    except (TeachRefused, Halted) as error:
        refused = str(error)
    else:
        teach_s, skill = round(taught.robot_s + taught.compute_s, 1), SeamSkill(recipe, protocol.speed_m_s)
        with SimCell(scene) as cell:
            for number in range(protocol.trials):
                fraction = teaching + (1 - teaching) * number / protocol.trials
                report(Progress(stage=f"Inserting under {name}", fraction=fraction))
                results.append(on_new_piece(cell, skill, protocol.seed, number))
    figures = counts(results, protocol.trials)
    done.lightings.append(
        LightingOutcome(lighting=scene.lighting, teach_s=teach_s, refused=refused, **figures)
    )
    done.results += results


def rehearse_job(task: Task, request: RehearseRequest) -> str:
    one_thread()  # a cell on this machine needs the other cores
    scene, lightings, checkpoint = task.fetch_scene(), task.assignment.lightings, task.folder / "done.json"
    start = StartSpec(offset_mm=request.offset_mm, yaw_deg=request.yaw_deg)
    done = _Done.model_validate_json(checkpoint.read_bytes()) if checkpoint.exists() else _Done()

    def report(progress: Progress) -> None:
        fraction = min(1, (len(done.lightings) + progress.fraction) / len(lightings))
        task.reporter.report(progress.model_copy(update={"fraction": fraction}))

    if not lightings:
        raise JobFailed("Its lightings were deleted before the rehearsal began.")
    for index, lighting in enumerate(lightings):
        if lighting not in [outcome.lighting for outcome in done.lightings]:
            protocol = Protocol(request.trials, request.speed_mm_s / 1000, task.assignment.seed + index)
            _rehearse(scene.model_copy(update={"lighting": lighting, "start": start}), protocol, report, done)
            write_durably(checkpoint, done.model_dump_json().encode())
        overall = Outcome(**counts(done.results, request.trials * len(done.lightings)))
        found = Rehearsal(subject=task.assignment.subject, lightings=done.lightings, overall=overall)
        (task.folder / REHEARSAL_FILE).write_text(found.model_dump_json())
        task.hand_in_file(task.folder / REHEARSAL_FILE)
    cycle = f", in {overall.mean_cycle_s:.1f} s each" if overall.mean_cycle_s else ""
    return f"Seated in simulation: {overall.successes} of {overall.trials}{cycle}."
