import hmac
import json

import pytest

from tests.server.receiver import receiving


@pytest.fixture
def receiver(console):
    with receiving() as (url, heard, statuses):
        assert console.get("/webhook")["url"] is None
        console.http.put("/webhook", json={"url": url})
        yield heard, statuses
        console.http.delete("/webhook")


def blocked_run(console, proven, count):
    place = {"part_id": proven["part_id"], "lighting_id": 1, "realtime": False, "seed": 0}
    job = console.wait(console.post("/jobs", kind="run", count=count, fault="blocked", **place))
    (alarm,) = console.get("/alarms", open=True)["items"]
    assert alarm["job"]["id"] == job["id"]
    return alarm


def recover(client, alarm, choice):
    return client.post(f"/alarms/{alarm['id']}/recover", json={"choice": choice})


def newest_job(console):
    return console.wait(console.get("/jobs", limit=1)["items"][0])


def test_a_blocked_hole_is_explained_retracted_and_skipped_once(console, proven):
    alarm = blocked_run(console, proven, 3)
    assert (alarm["title"], alarm["left"]) == ("The hole is blocked", 3)
    assert console.get(f"/trials/{alarm['trial_id']}")["failure"] == "blocked"
    console.post("/cells/sim/stop")
    assert console.post(f"/alarms/{alarm['id']}/acknowledge")["acknowledged_by"] == "Owner"
    assert "press Reset" in recover(console.http, alarm, "retry").json()["detail"]
    console.post("/cells/sim/reset")

    retracting = recover(console.http, alarm, "retract").json()
    assert console.wait(retracting["retraction"])["state"] == "succeeded" and not retracting["closed_at"]
    assert "skipped the piece" in recover(console.http, alarm, "skip").json()["resolution"]
    assert newest_job(console)["trials"] == 2
    assert "is closed" in recover(console.http, alarm, "retry").json()["detail"]
    assert console.get("/alarms", open=True)["items"] == []


def test_a_retry_is_for_whoever_has_control_and_a_new_job_closes_an_alarm(console, proven, person):
    first, alarm = blocked_run(console, proven, 1), blocked_run(console, proven, 1)
    closed = console.get("/alarms", open=False, limit=1)["items"][0]
    assert (closed["id"], closed["resolution"]) == (
        first["id"],
        f"Owner started job {alarm['job']['number']}.",
    )
    assert "last piece" in alarm["choices"]["skip"]["reason"]
    assert "Owner has control" in recover(person("operator"), alarm, "retry").json()["detail"]
    recover(console.http, alarm, "retry").raise_for_status()
    assert newest_job(console)["message"] == "1 of 1 seated."


def test_the_webhook_signs_each_end_and_tries_again_without_following_a_redirect(console, proven, receiver):
    heard, statuses = receiver
    statuses.append(500)
    assert "status 500" in console.post("/webhook/test")["last_error"]
    assert json.loads(heard.get(timeout=5)[2])["event"] == "test"
    statuses.append(307)
    job = blocked_run(console, proven, 1)["job"]
    (_, _, first), (path, headers, body) = heard.get(timeout=30), heard.get(timeout=30)
    assert (path, body) == ("/key-in-path", first)
    assert json.loads(body).items() >= {"event": "job.failed", "job": job}.items()
    signature = hmac.new(console.get("/webhook")["secret"].encode(), body, "sha256").hexdigest()
    assert headers["X-Pegwise-Signature"] == f"sha256={signature}"
    assert "key-in-path" not in console.http.get("/audit", params={"search": "webhook"}).text


@pytest.mark.parametrize("url", ["", "not an address", "ftp://127.0.0.1/", "http://"])
def test_the_webhook_takes_only_a_web_address(console, url):
    assert "url" in console.http.put("/webhook", json={"url": url}).json()["fields"]
    assert console.http.post("/webhook/test").status_code == 409
