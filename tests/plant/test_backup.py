import json
import random
import subprocess
import threading
import zipfile

import pytest
from sqlalchemy import select

from pegwise.bench.console import PEGWISE
from pegwise.cli.checks import server as doctor
from pegwise.core.database import Database, postgres_url
from pegwise.core.errors import BadInput
from pegwise.core.files import sha256_of
from pegwise.core.settings import DataFolder
from pegwise.core.tables import Base, PartRow, RecipeRow, TrialRow
from pegwise.core.tables.outcomes import TallyRow
from pegwise.migrations.backup import MANIFEST, back_up
from pegwise.migrations.restore import restore
from pegwise.migrations.upgrade import known_revisions, migrate, revision_of, whole_transaction
from tests.server import test_hand_in
from tests.server.records import add_part, teach, trial, upload

offline, plant = test_hand_in.offline, test_hand_in.plant


def new_folder(tmp_path, name):
    (tmp_path / name).mkdir()
    return DataFolder(tmp_path / name)


def findings(data):
    return {finding.check: finding.status for finding in doctor.check(data, deep=True)}


def test_a_backup_taken_during_a_run_restores_whole_and_moves_between_databases(plant, postgres, tmp_path):
    teach(plant)
    teach(plant)  # a recipe with a parent
    add_part(plant, "轴套 '\"\\")
    last_part = add_part(plant, "Deleted")
    plant.client.delete(f"/api/parts/{last_part}")
    job, done = plant.ask("run").json(), threading.Event()
    plant.say(job, "claim")

    def insert():
        for number in range(1, 10_000):
            body = trial(number=number, cycle_s=number / 7, recording=upload(plant, b"trial %d" % number))
            plant.say(job, "trials", body)
            if done.is_set():
                return

    (running := threading.Thread(target=insert)).start()
    plant.until(lambda: plant.get(f"/jobs/{job['id']}")["trials"] > 1)
    command = [*PEGWISE, "backup", tmp_path / "first.zip", "--data", tmp_path, "--json"]
    ended = subprocess.run(command, capture_output=True, text=True)
    done.set()
    running.join()
    assert json.loads(ended.stdout)["rows_by_table"].keys() == Base.metadata.tables.keys(), ended.stderr
    assert (tmp_path / "first.zip").stat().st_mode & 0o077 == 0

    moved, back = new_folder(tmp_path, "moved"), new_folder(tmp_path, "back")
    url = postgres_url(postgres.new_database())
    first = restore(tmp_path / "first.zip", moved, url)
    with pytest.raises(BadInput, match="has tables"):
        restore(tmp_path / "first.zip", back, url)
    second = back_up(moved, tmp_path / "second.zip")
    restore(tmp_path / "second.zip", back, None)
    third = back_up(back, tmp_path / "third.zip")
    assert first.tables == second.tables == third.tables and first.files == second.files == third.files
    for data in (moved, back):
        assert findings(data)["files"] == findings(data)["database"] == "ok"
        assert "Restored" in (data.worker("sim") / "halt.json").read_text()
        database = Database(data.database_url)
        with database.write() as session:
            trials = session.scalars(select(TrialRow).filter_by(purpose="production")).all()
            assert len(trials) == sum(session.scalars(select(TallyRow.trials))) > 1
            assert all(each.cycle_s == each.number / 7 for each in trials)
            assert all(
                sha256_of(data.artifacts / t.recording[:2] / t.recording) == t.recording for t in trials
            )
            assert session.scalar(select(RecipeRow).filter_by(version=2)).report["error_map"] == []
            session.add(part := PartRow(name="New", name_key="new", spec={}))
        assert part.id == last_part + 1
        database.engine.dispose()

    (back.artifacts / trials[0].recording[:2] / trials[0].recording).write_bytes(b"rot")
    assert findings(back)["files"] == "failed"
    assert len(back_up(back, tmp_path / "fourth.zip").damaged) == 1


def test_an_old_backup_is_migrated_and_a_damaged_one_changes_nothing(tmp_path):
    old, target, file = new_folder(tmp_path, "old"), new_folder(tmp_path, "new"), tmp_path / "backup.zip"
    with whole_transaction(old.database_url, writing=True) as connection:
        migrate(connection, known_revisions()[-1])
    (photo := tmp_path / "photo").write_bytes(random.Random(0).randbytes(20_000))
    stored = old.artifacts / sha256_of(photo)[:2] / sha256_of(photo)
    stored.parent.mkdir(parents=True)
    photo.rename(stored)
    back_up(old, file)
    whole = file.read_bytes()
    with pytest.raises(BadInput, match="replaces nothing"):
        back_up(old, file)
    with pytest.raises(BadInput, match="replaces nothing"):
        restore(file, old, None)

    def edited(name, edit):
        with zipfile.ZipFile(file) as source, zipfile.ZipFile(tmp_path / "edited.zip", "w") as copy:
            for member in source.namelist():
                copy.writestr(member, edit(source.read(member)) if name in member else source.read(member))
        return (tmp_path / "edited.zip").read_bytes()

    for content, reason in (
        (b"", "not a zip"),
        (whole[:-30], "not a zip"),
        (whole[:9000] + bytes([whole[9000] ^ 1]) + whole[9001:], "Bad CRC"),
        (edited("artifacts/", lambda content: content[1:]), "does not match its hash"),
        (edited("tables/lightings", lambda content: content.partition(b"\n")[2]), "rows of lightings"),
        (edited(MANIFEST, lambda content: content.replace(b'"0001"', b'"next"')), "a newer Pegwise"),
        (edited(MANIFEST, lambda content: content.replace(b"artifacts/", b"../")), "list of contents"),
    ):
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises(BadInput, match=reason):
            restore(tmp_path / "bad.zip", target, None)
        assert not any(target.root.iterdir())
    restore(file, target, None)
    with whole_transaction(target.database_url, writing=False) as connection:
        assert revision_of(connection) == known_revisions()[0]
