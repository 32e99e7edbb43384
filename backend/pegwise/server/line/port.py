"""One cell as a PLC commands it: each edge of the handshake, done in the name of the PLC's account."""

import asyncio
import logging
import math
import time
from dataclasses import replace

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool

from pegwise.core.line import RESULT_CODES
from pegwise.core.tables.accounts import AuditRow
from pegwise.server.cells.routes import halt_cell, reset_cell
from pegwise.server.context import Services
from pegwise.server.line.handshake import FromPlc, Handshake
from pegwise.server.line.requests import LineRefusal, NewRequest, result, submit
from pegwise.server.problems import Refusal

log = logging.getLogger(__name__)


class Port:
    def __init__(self, server: Services, cell_id: str, cell_name: str) -> None:
        self.handshake = Handshake()
        self._server, self._cell_id, self._cell_name = server, cell_id, cell_name
        self._tasks: set[asyncio.Task[None]] = set()

    def hear(self, heard: FromPlc, user: str) -> None:
        ready = self.handshake.said.ready
        for edge in self.handshake.hear(heard, time.monotonic()):
            deed = (
                self._start(heard, ready, user) if edge == "start" else self._command(edge == "abort", user)
            )
            self._tasks.add(task := asyncio.create_task(deed))
            task.add_done_callback(self._tasks.discard)

    def look(self) -> None:
        link = self._server.hub.cells[self._cell_id]
        fault = link.socket is None or link.halt is not None
        self.handshake.see_cell(time.monotonic(), waiting=link.waiting_job is not None, fault=fault)

    def describe(self, part_id: int | None, state: str) -> None:
        self.handshake.said = replace(self.handshake.said, current_part_id=part_id or 0, state=state)

    async def _start(self, heard: FromPlc, ready: bool, user: str) -> None:
        code, refusal = RESULT_CODES["interrupted"], None
        texts = {"piece_serial": heard.serial, "lot": heard.lot, "work_order": heard.work_order}
        labels = {name: text.strip("\0 ") or None for name, text in texts.items()}  # a PLC pads its strings
        try:
            asked = NewRequest(request_id=heard.request_id, part_id=heard.part_id, **labels)
            ticket = await submit(self._server, self._cell_id, asked, newest_only=True, ready=ready)
            code = (await result(self._server, ticket, math.inf)).result_code or code
        except LineRefusal as error:
            code, refusal = RESULT_CODES[error.why], error.detail
        except ValidationError as error:
            first = error.errors()[0]
            code, refusal = RESULT_CODES["bad_request"], f"{first['loc'][0]}: {first['msg']}"
        except Exception:
            log.exception("A PLC's request met an error.")
        self.handshake.finish(heard.request_id, code)
        await self._audit(user, "Request piece", refusal, f'{{"request_id": {heard.request_id}}}')

    async def _command(self, abort: bool, user: str) -> None:
        refusal = None
        try:
            if abort:
                await halt_cell(self._server, self._cell_id, f"Stopped by the PLC of {user}.")
            else:
                await reset_cell(self._server, self._cell_id)
        except Refusal as error:
            refusal = error.detail
        await self._audit(user, "Stop cell" if abort else "Reset cell", refusal)

    async def _audit(self, user: str, action: str, refusal: str | None, details: str = "") -> None:
        def write() -> None:
            with self._server.database.write() as session:
                facts = {"action": action, "subject": self._cell_name, "details": details, "refusal": refusal}
                session.add(AuditRow(user=user, via="OPC UA", **facts))

        await run_in_threadpool(write)
