"""Turning the OPC UA server on and off. It is off until an admin gives it an address."""

import asyncio
import importlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field, IPvAnyAddress
from sqlalchemy import delete
from starlette.concurrency import run_in_threadpool

from pegwise.core.tables.line import PlcRow
from pegwise.server.auth.roles import needs
from pegwise.server.context import Services
from pegwise.server.line.handshake import FromPlc, ToPlc
from pegwise.server.problems import Refusal

if TYPE_CHECKING:
    from pegwise.server.line.opcua import OpcUaServer

router = APIRouter(tags=["line"])
log = logging.getLogger(__name__)


class PlcAddress(BaseModel):
    model_config = ConfigDict(extra="forbid")
    host: IPvAnyAddress = Field(description="This server's address on the PLC's network")
    port: int = Field(default=4840, ge=0, le=65535, description="0 picks a free one, which is then kept")


class Signals(BaseModel):
    from_plc: FromPlc
    to_plc: ToPlc


class Plc(BaseModel):
    host: str | None = Field(description="Null while the OPC UA server is off")
    port: int | None
    error: str | None = Field(description="Why it does not listen, although it is on")
    cells: dict[str, Signals]


class PlcSwitch:
    def __init__(self, server: Services) -> None:
        self.certificate: Path = server.settings.data.tls / "opcua.der"
        self._server, self._turning = server, asyncio.Lock()
        self._running: OpcUaServer | None = None
        self._address: tuple[str, int] | None = None
        self._error: str | None = None

    async def resume(self) -> None:
        """As the server starts. An address that has gone must not keep the console from starting."""
        with self._server.database.read() as session:
            row = session.get(PlcRow, 1)
        if row is not None:
            async with self._turning:
                await self._listen((row.host, row.port))

    async def turn(self, address: tuple[str, int] | None) -> None:
        """A refused address leaves the old one in use."""
        async with self._turning:
            if any(signals.to_plc.busy for signals in self.shown().cells.values()):
                raise Refusal(409, "A PLC is waiting for a piece. Let it finish first.")
            before = self._address
            await self._listen(address)
            if (error := self._error) is not None:
                await self._listen(before)
                raise Refusal(409, error, "host")
            await run_in_threadpool(self._store)

    async def close(self) -> None:
        if (running := self._running) is not None:
            self._running = None
            await running.stop()

    def shown(self) -> Plc:
        host, port = self._address or (None, None)
        shakes = {id: each.handshake for id, each in self._running.ports.items()} if self._running else {}
        cells = {id: Signals(from_plc=shake.heard, to_plc=shake.said) for id, shake in shakes.items()}
        return Plc(host=host, port=port, error=self._error, cells=cells)

    def _store(self) -> None:
        with self._server.database.write() as session:
            session.execute(delete(PlcRow))
            if self._address is not None:
                session.add(PlcRow(id=1, host=self._address[0], port=self._address[1]))

    async def _listen(self, address: tuple[str, int] | None) -> None:
        await self.close()
        self._address, self._error = address, None
        if address is None:
            return
        host, port = address
        opcua = await asyncio.to_thread(
            importlib.import_module, "pegwise.server.line.opcua"
        )  # takes a second
        try:
            made = await asyncio.to_thread(opcua.OpcUaServer, self._server, host, port, self.certificate)
            self._address, self._running = (host, await made.start()), made
        except OSError as error:
            self._error = f"The OPC UA server cannot listen on {host}, port {port}: {error.strerror}."
            log.error("%s", self._error)


async def _switch(request: Request) -> PlcSwitch:
    switch: PlcSwitch = request.state.plc
    return switch


Switch = Annotated[PlcSwitch, Depends(_switch)]


@router.get("/plc")
async def get_plc(switch: Switch) -> Plc:
    """The OPC UA server's address, and each cell's signals."""
    return switch.shown()


@router.put("/plc", openapi_extra=needs("admin"))
async def set_plc(switch: Switch, body: PlcAddress) -> Plc:
    await switch.turn((str(body.host), body.port))
    return switch.shown()


@router.delete("/plc", status_code=204, openapi_extra=needs("admin"))
async def turn_off_plc(switch: Switch) -> None:
    await switch.turn(None)


@router.get("/plc/certificate", response_class=FileResponse)
def download_plc_certificate(switch: Switch) -> FileResponse:
    """DER, for the PLC's list of trusted servers."""
    if not switch.certificate.is_file():
        raise Refusal(404, "There is no certificate until the OPC UA server has been turned on.")
    return FileResponse(switch.certificate, filename="pegwise-opcua.der", media_type="application/pkix-cert")
