"""The handshake as OPC UA variables. Sessions are encrypted, and sign in with an operator's API token."""

import asyncio
import logging
import socket
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from asyncua import ua
from asyncua.common.callback import CallbackType, ServerItemCallback
from asyncua.common.node import Node
from asyncua.crypto import cert_gen
from asyncua.crypto.permission_rules import SimpleRoleRuleset, User, UserRole
from asyncua.server.server import Server
from asyncua.server.user_managers import UserManager
from asyncua.ua.attribute_ids import AttributeIds
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID
from sqlalchemy import select
from starlette.concurrency import run_in_threadpool

from pegwise.core.files import write_durably
from pegwise.core.tables import CellRow, CredentialRow
from pegwise.server.auth.credentials import look_up
from pegwise.server.auth.roles import role_refusal
from pegwise.server.cells.state import Cell, describe_cell
from pegwise.server.context import Services
from pegwise.server.line.handshake import INPUTS, FromPlc, ToPlc
from pegwise.server.line.port import Port

APPLICATION, NAMESPACE = "urn:pegwise:server", "urn:pegwise:cells"
MAX_MESSAGE_BYTES = 2**20
_LOOK_S, _SLOW_LOOK_S = 0.02, 0.5
_LIFETIME_DAYS = 7300  # a PLC that pins the certificate would stop the line when it changed
_TYPES = {bool: ua.VariantType.Boolean, int: ua.VariantType.UInt32, str: ua.VariantType.String}

log = logging.getLogger(__name__)


@dataclass
class _Account(User):
    token_id: int = 0


def _may_command(token: CredentialRow | None) -> bool:
    return token is not None and token.user is not None and role_refusal(token.user, "operator") is None


class _Accounts(SimpleRoleRuleset, UserManager):
    """asyncua asks this at sign-in, and again for each message."""

    def __init__(self, server: Services) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._server = server
        self._valid: set[int] = set()

    async def get_user(
        self,
        iserver: object,
        username: str | None = None,
        password: str | None = None,
        certificate: bytes | None = None,
    ) -> User | None:
        if not certificate:  # asyncua keeps a plain channel open for discovery, and would let it sign in
            return None

        def find() -> User | None:
            with self._server.database.read() as session:
                token = look_up(session, (password or "").strip(), "token")
                if token is None or token.user is None or not _may_command(token):
                    return None
                self._valid.add(token.id)
                return _Account(UserRole.User, token.user.name, token.id)

        return await run_in_threadpool(find)

    def forget_revoked(self) -> None:
        with self._server.database.read() as session:
            self._valid -= {
                id for id in self._valid.copy() if not _may_command(session.get(CredentialRow, id))
            }

    def check_validity(self, user: User, action: ua.NodeId, body: object) -> bool:
        return self.knows(user) and bool(super().check_validity(user, action, body))  # type: ignore[no-untyped-call]

    def knows(self, user: User) -> bool:
        return isinstance(user, _Account) and user.token_id in self._valid


def _make_certificate(certificate: Path, key: Path) -> None:
    secret = cert_gen.generate_private_key()
    names = [x509.UniformResourceIdentifier(APPLICATION), x509.DNSName(socket.gethostname())]
    uses = [ExtendedKeyUsageOID.SERVER_AUTH]
    made = cert_gen.generate_self_signed_app_certificate(secret, "Pegwise", {}, names, uses, _LIFETIME_DAYS)
    key.parent.mkdir(mode=0o700, exist_ok=True)
    write_durably(key, cert_gen.dump_private_key_as_pem(secret), private=True)
    write_durably(certificate, made.public_bytes(Encoding.DER))


class OpcUaServer:
    def __init__(self, server: Services, host: str, port: int, certificate: Path) -> None:
        """Takes a second or so of computing: make it on another thread than the server's."""
        self.ports: dict[str, Port] = {}
        self._server, self._accounts = server, _Accounts(server)
        self._nodes: dict[str, dict[str, Node]] = {}
        self._published: dict[str, dict[str, Any]] = {}
        self._ua = Server(user_manager=self._accounts)
        key = certificate.with_suffix(".key.pem")
        if not (certificate.is_file() and key.is_file()):
            _make_certificate(certificate, key)
        asyncio.run(self._prepare(host, port, certificate, key))

    async def _prepare(self, host: str, port: int, certificate: Path, key: Path) -> None:
        logging.getLogger("asyncua").setLevel(logging.ERROR)
        served, policy = self._ua, ua.SecurityPolicyType
        await served.init()
        await served.set_application_uri(APPLICATION)
        await served.load_certificate(certificate)
        await served.load_private_key(key)
        served.set_server_name("Pegwise")
        served.set_endpoint(f"opc.tcp://{f'[{host}]' if ':' in host else host}:{port}")
        encrypted = [policy.Basic256Sha256_SignAndEncrypt, policy.Aes256Sha256RsaPss_SignAndEncrypt]
        served.set_security_policy(encrypted, self._accounts)
        served.set_identity_tokens([ua.UserNameIdentityToken])
        served.limits.max_message_size = MAX_MESSAGE_BYTES
        served.subscribe_server_callback(CallbackType.PostWrite, self._written)
        self._index = await served.register_namespace(NAMESPACE)

    async def start(self) -> int:
        """Gives the port. Raises `OSError`."""
        await self._describe_cells()
        await self._ua.start()
        self._following = asyncio.create_task(self._follow())
        assert self._ua.bserver is not None
        return int(self._ua.bserver.port)

    async def stop(self) -> None:
        self._following.cancel()
        await self._ua.stop()

    async def _add_cell(self, cell: Cell) -> None:
        prefix = f"ns={self._index};s={cell.id}"
        folder = await self._ua.nodes.objects.add_object(prefix, f"{self._index}:{cell.id}")
        nodes = self._nodes[cell.id] = {}
        for name, value in (asdict(FromPlc()) | asdict(ToPlc())).items():
            names = f"{prefix}.{name}", f"{self._index}:{name}"
            nodes[name] = await folder.add_variable(*names, value, _TYPES[type(value)])
            await nodes[name].set_writable(name in INPUTS)
        self._published[cell.id] = asdict(ToPlc())
        self.ports[cell.id] = Port(self._server, cell.id, cell.name)

    def _written(self, event: ServerItemCallback, _: object) -> None:
        """All values of one write count together, so `start` may come in the same one as its request."""
        if not self._accounts.knows(event.user):
            return
        changes: dict[str, dict[str, Any]] = {}
        for write, status in zip(event.request_params.NodesToWrite, event.response_params, strict=True):
            cell_id, _, name = str(write.NodeId.Identifier).partition(".")
            if status.is_good() and write.AttributeId == AttributeIds.Value and cell_id in self.ports:
                value, empty = write.Value.Value.Value, getattr(FromPlc(), name)
                changes.setdefault(cell_id, {})[name] = value if type(value) is type(empty) else empty
        for cell_id, changed in changes.items():
            self.ports[cell_id].hear(replace(self.ports[cell_id].handshake.heard, **changed), event.user.name)

    async def _describe_cells(self) -> None:
        def read() -> list[Cell]:
            self._accounts.forget_revoked()
            with self._server.database.read() as session:
                rows = session.scalars(select(CellRow)).all()
                return [describe_cell(session, self._server.hub, row) for row in rows]

        for cell in await run_in_threadpool(read):
            if cell.id not in self.ports:
                await self._add_cell(cell)
            self.ports[cell.id].describe(cell.job.part_id if cell.job else None, cell.packml)

    async def _follow(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._publish())
            while True:
                await asyncio.sleep(_SLOW_LOOK_S)
                try:
                    await self._describe_cells()
                except Exception as error:
                    log.warning("The PLC's view of the cells is not up to date: %s", error)

    async def _publish(self) -> None:
        while True:
            for cell_id, port in list(self.ports.items()):
                port.look()
                before, self._published[cell_id] = self._published[cell_id], vars(port.handshake.said)
                for name, value in self._published[cell_id].items():
                    if value != before[name]:
                        await self._nodes[cell_id][name].write_value(value, _TYPES[type(value)])
            await asyncio.sleep(_LOOK_S)
