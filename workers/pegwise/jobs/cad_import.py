"""The import job: measures a peg and its hole from CAD files, and hands in what a part is made of."""

from pegwise.cad.survey import Order, survey_apart
from pegwise.core.cad import HOLE_FILE, PEG_FILE, REPORT_FILE
from pegwise.core.jobs import ImportRequest
from pegwise.core.results import Progress
from pegwise.jobs.task import JobFailed, Task


def import_job(task: Task, request: ImportRequest) -> str:
    task.reporter.report(Progress(stage="Fetching the files", fraction=0))
    names = {file.id: file.name for file in request.files}  # one file given twice is an assembly
    files = [(task.client.download(sha256, task.folder / sha256), name) for sha256, name in names.items()]
    measuring = Progress(stage="Reading and measuring", fraction=0)
    order = Order(files=files, choice=request.choice, folder=task.folder)
    report = survey_apart(order, lambda: task.reporter.report(measuring))
    for name in (PEG_FILE, HOLE_FILE, REPORT_FILE):
        task.hand_in_file(task.folder / name)
    if report.figures is None:
        raise JobFailed(report.refusal)
    return f"Clearance {report.figures.clearance_mm:g} mm, full depth {report.figures.floor_mm:g} mm."
