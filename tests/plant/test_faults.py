import json
import subprocess

from pegwise.bench.console import PEGWISE
from pegwise.bench.faults import audit


def test_faults_lose_nothing_but_the_trial_that_was_deleted_from_an_outbox():
    """The seed kills the backend and the database, and fills a cell's disk."""
    options = (
        "--faults 3 --seed 524 --longest 1 --database postgresql --break-outbox --no-finish-training --json"
    )
    ended = subprocess.run([*PEGWISE, "bench", "faults", *options.split()], capture_output=True, text=True)
    assert ended.returncode == 1 and ended.stdout, ended.stderr
    row = json.loads(ended.stdout)
    assert row["lost"] == row["deleted_on_purpose"] >= 1, row
    assert (row["faults"], row["duplicated"], row["stuck"], row["unasked_motion"]) == (3, 0, 0, 0), row
    assert row["trials"] >= 2


def test_the_audit_finds_each_kind_of_wrong():
    def at(second, message, **facts):
        return {"time": f"2026-03-02T12:00:{second:02}+00:00", "message": message, "job_id": "j"} | facts

    log = [at(1, "job started"), at(2, "trial started", trial_id="a")]
    log += [at(3, "link lost"), at(4, "halted"), at(4, "trial ended", trial_id="a", failure=None)]
    job = {"id": "j", "trials": 1, "created_at": at(0, "")["time"]}
    trial = {"id": "a", "job_id": "j", "number": 1, "failure": None, "purpose": "production"}
    sound = audit.Evidence({"sim": log}, {"sim": []}, {"j"}, [job], [trial], 1)

    def verdict(**changes):
        evidence = sound._replace(**changes)
        return len(audit.lost(evidence)), audit.duplicated(evidence), audit.unasked_motion(evidence)

    assert verdict() == (0, 0, 0) and audit.finished_alone(sound) == (1, 0)
    assert verdict(trials=[trial | {"failure": "blocked"}]) == (1, 0, 0)
    assert verdict(trials=[trial, trial | {"id": "b"}], jobs=[job | {"trials": 2}], tallied=2) == (0, 1, 0)
    assert verdict(tallied=2) == verdict(jobs=[job | {"trials": 2}]) == (0, 1, 0)
    assert verdict(asked=set()) == verdict(logs={"sim": [*log, at(9, "job started")]}) == (0, 0, 1)
    late = at(20, "trial started", trial_id="b")
    assert verdict(logs={"sim": [*log, late]}) == (0, 0, 1)
    unnoticed = {"logs": {"sim": [*log[:2], late]}, "breaks": {"sim": [audit._time_s(log[2]["time"])]}}
    assert verdict(**unnoticed) == (0, 0, 1)
