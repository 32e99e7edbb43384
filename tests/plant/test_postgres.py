"""The server's own tests of jobs, results, recipes, retention and production, on a real PostgreSQL."""

from contextlib import ExitStack

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from pegwise.cli.folder import own_database, use_postgres
from pegwise.core.database import postgres_url, shown
from pegwise.core.errors import BadInput
from pegwise.core.settings import DataFolder
from pegwise.core.tables import Base
from pegwise.migrations.upgrade import is_product_table, upgrade, whole_transaction
from tests.server import test_hand_in, test_production, test_recipes, test_results, test_retention

offline, plant = test_hand_in.offline, test_hand_in.plant
test_double_click = test_hand_in.test_a_double_click_makes_one_job
test_sums = test_results.test_sums_stay_in_step_with_trials_and_corrections
test_corrections = test_results.test_a_correction_keeps_the_first_verdict_and_recipes_compare
test_rollback = test_recipes.test_a_rollback_holds_for_the_next_run_and_is_remembered
test_dropping = test_retention.test_good_recordings_go_first_and_nothing_else_is_lost
test_tuning = test_production.test_a_tuned_recipe_is_tried_released_and_rolled_back


@pytest.fixture(autouse=True)
def data(postgres, tmp_path):
    use_postgres(DataFolder(tmp_path), postgres_url(postgres.new_database()))
    return DataFolder(tmp_path)


def test_every_list_can_be_read_and_a_nul_is_refused(plant, data):
    with whole_transaction(data.database_url, writing=False) as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_product_table})
        assert compare_metadata(context, Base.metadata) == []
    plant.work("teach", [None] * 10)
    plant.work("run", [None, "blocked"], "failed")
    known = {"part_id": 1, "lighting_id": 1, "skill": "seam", "cell_id": "sim", "search": "e"}
    for path, operations in plant.get("/openapi.json")["paths"].items():
        route = path.replace("{cell_id}", "sim").replace("{part_id}", "1").replace("{lighting_id}", "1")
        if "get" in operations and "{" not in route:
            assert plant.client.get(route, params=known).status_code < 500, route
    assert plant.client.get("/api/audit", params={"user": "a\0"}).status_code == 422
    assert not data.database.exists()


def test_a_folder_and_a_database_are_never_paired_with_strangers(data, postgres, tmp_path):
    url, other = data.database_url, DataFolder(tmp_path / "other")
    upgrade(data)
    data.address.touch()
    other.root.mkdir()
    with pytest.raises(BadInput, match="belongs to another data folder"):
        use_postgres(other, url)
    with pytest.raises(BadInput, match="is empty"):
        use_postgres(data, postgres_url(postgres.new_database()))
    with pytest.raises(BadInput, match=r"pegwise:\*\*\*@.*password authentication failed"):
        use_postgres(other, url.replace("pegwise:", "pegwise:wrong"))
    with ExitStack() as stack, pytest.raises(BadInput, match="another Pegwise is serving"):
        own_database(stack, data)
        own_database(stack, data)
    upgrade(other)
    with pytest.raises(BadInput, match="is on SQLite"):
        use_postgres(other, url)
    assert data.database_url == url and data.database_address.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "text", ["", "db", "mysql://u:hush@h/d", "postgres://u:hush@h", "postgres://h:hush/d"]
)
def test_an_address_that_is_not_of_postgresql_is_refused_without_its_password(text):
    with pytest.raises(BadInput, match="postgresql://USER") as refused:
        postgres_url(text)
    assert "hush" not in str(refused.value)
    assert shown(postgres_url(" postgres://u:hush@h/d?password=hush\n")) == "postgresql://u:***@h/d"
