import shutil
import socket

from pegwise.core.database import Database
from pegwise.core.settings import DataFolder, WorkerSettings
from pegwise.jobs.client import ServerClient
from pegwise.jobs.outbox import Outbox
from pegwise.server.auth.credentials import enrol_worker


def test_letters_outlast_an_absent_server_and_a_refused_one_holds_up_nothing(console, tmp_path):
    with Database(DataFolder(console.data).database_url).write() as session:
        token = enrol_worker(session, "spare", None)

    def client(url):
        return ServerClient(
            WorkerSettings(
                name="spare", cell_id=None, folder=tmp_path, server_url=url, token=token, queue_url=""
            )
        )

    (file := tmp_path / "result").write_bytes(b"a recording")
    absent = socket.socket()  # bound, so that the port is ours, but not listening
    absent.bind(("127.0.0.1", 0))
    away = client(f"http://127.0.0.1:{absent.getsockname()[1]}")
    outbox = Outbox(tmp_path / "first", away)
    outbox.post("/idle")  # which only a cell's worker may say
    sha256 = outbox.upload(file)
    assert not outbox.wait_until_empty(0.2)

    shutil.move(tmp_path / "first", tmp_path / "outbox")  # as a new process would find it
    restarted = Outbox(tmp_path / "outbox", client(console.url))
    assert restarted.wait_until_empty(10) and outbox.wait_until_empty(10)
    absent.close()
    assert client(console.url).download(sha256, file).read_bytes() == b"a recording"
    assert [path.name for path in (tmp_path / "outbox").rglob("*.*")] == ["000000000001.json"]
    assert len(list((tmp_path / "outbox").glob("refused/*/*.json"))) == 1
