import io

import pytest
from PIL import Image


@pytest.fixture(scope="session")
def taught(shared_console):
    """A teach job that has ended, for a part with a photo."""
    photo = io.BytesIO()
    Image.effect_noise((200, 200), 12).point(lambda level: level + 60).save(photo, "JPEG")
    photo_id = shared_console.http.post("/photos", content=photo.getvalue()).json()["id"]
    part = shared_console.post("/parts", name="Taught bush", photo_id=photo_id)
    request = {"kind": "teach", "part_id": part["id"], "lighting_id": 1, "realtime": False, "seed": 1}
    job = shared_console.wait(shared_console.post("/jobs", **request))
    assert job["state"] == "succeeded", job["message"]
    return job


@pytest.fixture
def start(console, taught):
    """Starts a job for the taught part."""
    place = {"part_id": taught["part_id"], "lighting_id": 1, "realtime": False, "seed": 2}
    return lambda kind, **more: console.post("/jobs", kind=kind, **place | more)
