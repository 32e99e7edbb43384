"""Starting a job in someone's name: their role, control of the cell, and the alarm that it settles."""

from sqlalchemy.orm import Session

from pegwise.core.jobs import ImportRequest, JobRequest, RehearseRequest, TrainRequest, TuneRequest
from pegwise.core.tables import JobRow, UserRow
from pegwise.server.alarms.store import supersede_alarms
from pegwise.server.auth.roles import require_role
from pegwise.server.context import Services
from pegwise.server.jobs.create import add_job


def start_job(server: Services, session: Session, request: JobRequest, user: UserRow) -> JobRow:
    if isinstance(request, TuneRequest | ImportRequest | RehearseRequest):
        return add_job(server, session, request, user)
    if isinstance(request, TrainRequest):
        if request.part_id is None:  # training on for a part is a step of teaching it
            require_role(user, "engineer")
        return add_job(server, session, request, user)
    server.holders.current(session, server.hub, request.cell_id)
    with server.holders.command(server.hub, request.cell_id, user):
        job = add_job(server, session, request, user)
    supersede_alarms(session, job, user.name)
    return job
