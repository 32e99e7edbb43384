"""A PLC's side of the handshake, through asyncua's client, for benchmarks and tests."""

import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from asyncua import sync, ua
from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID

from pegwise.core.errors import PegwiseError

_APPLICATION = "urn:pegwise:bench"
_BEAT_S, _SCAN_S = 0.5, 0.01


def secure_client(port: int, token: str) -> Any:
    """Not yet connected."""
    client: Any = sync.Client(f"opc.tcp://127.0.0.1:{port}", timeout=30)
    client.application_uri = _APPLICATION
    key, names = cert_gen.generate_private_key(), [x509.UniformResourceIdentifier(_APPLICATION)]
    uses = [ExtendedKeyUsageOID.CLIENT_AUTH]
    made = cert_gen.generate_self_signed_app_certificate(key, "PLC", {}, list(names), uses)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "own.der").write_bytes(made.public_bytes(Encoding.DER))
        Path(folder, "own.pem").write_bytes(cert_gen.dump_private_key_as_pem(key))
        client.set_security_string(f"Basic256Sha256,SignAndEncrypt,{folder}/own.der,{folder}/own.pem")
    client.set_user("plc")
    client.set_password(token)
    return client


class Plc:
    def __init__(self, port: int, token: str, cell_id: str) -> None:
        self._client, self._cell_id, self._closed = secure_client(port, token), cell_id, threading.Event()
        self._client.connect()
        self._beating = threading.Thread(target=self._beat, daemon=True)
        self._beating.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.fall_silent()
        self._client.disconnect()

    def fall_silent(self) -> None:
        self._closed.set()
        self._beating.join()

    def read(self, name: str) -> Any:
        return self._node(name).read_value()

    def write(self, **values: bool | int | str) -> None:
        """In one message."""
        typed = [ua.Variant(v, ua.VariantType.UInt32) if type(v) is int else v for v in values.values()]
        self._client.write_values([self._node(name) for name in values], typed)

    def wait(self, name: str, value: object = True, within_s: float = 120) -> None:
        deadline_s = time.monotonic() + within_s
        while self.read(name) != value:
            if time.monotonic() > deadline_s:
                raise PegwiseError(f"The signal {name} did not become {value}.")
            time.sleep(_SCAN_S)

    def cycle(self, meanwhile: Callable[[], object] = lambda: None, **request: int | str) -> int:
        """From raising `start` until the result is acknowledged. Gives the result's code."""
        self.write(**request, start=True)
        self.wait("start_ack")
        self.write(start=False)
        meanwhile()
        self.wait("result_valid")
        if (echo := self.read("result_id")) != request["request_id"]:
            raise PegwiseError(f"Request {request['request_id']} got the result of {echo}.")
        code = int(self.read("result_code"))
        self.write(result_ack=True)
        self.wait("result_valid", False)
        self.write(result_ack=False)
        return code

    def _node(self, name: str) -> Any:
        return self._client.get_node(f"ns=2;s={self._cell_id}.{name}")

    def _beat(self) -> None:
        count = 0
        while not self._closed.wait(_BEAT_S * bool(count)):
            self.write(plc_heartbeat=(count := count + 1))
