import pytest


@pytest.fixture
def start(console, proven):
    """Starts a job for the taught part."""
    place = {"part_id": proven["part_id"], "lighting_id": 1, "realtime": False, "seed": 2}
    return lambda kind, **more: console.post("/jobs", kind=kind, **place | more)
