from pathlib import Path

from pegwise.server.app import schema_text


def test_the_consoles_copy_of_the_schema_is_current():
    copy = Path(__file__).parents[2] / "frontend" / "openapi.json"
    assert copy.read_text() == schema_text(), "run: python -m pegwise.server.app > frontend/openapi.json"
