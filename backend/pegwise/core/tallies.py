"""Hourly sums of trials, from which results are read. They change in the transaction that changes a trial."""

from sqlalchemy import ColumnElement, Connection, Integer, cast, delete, func, insert, literal_column, select

from pegwise.core.tables.outcomes import TallyRow, TrialRow


def tally(connection: Connection, *where: ColumnElement[bool]) -> None:
    """Add the sums of some production trials, whose hours must have none yet."""
    shared = ("recipe_id", "hour", "simulated", "cell_id", "part_id", "lighting_id", "skill")
    keys = [getattr(TrialRow, name) for name in shared]
    sums = {
        "outcome": func.coalesce(TrialRow.failure, literal_column("'seated'")),
        "trials": func.count(),
        "claimed": func.sum(cast(TrialRow.claimed, Integer)),
        "cycle_s": func.sum(TrialRow.cycle_s),
        "force_n": func.sum(TrialRow.peak_force_n),
        "peak_force_n": func.max(TrialRow.peak_force_n),
        "first_serial": func.min(TrialRow.serial),
        "last_serial": func.max(TrialRow.serial),
    }
    query = select(*keys, *sums.values()).where(TrialRow.purpose == "production", *where)
    connection.execute(
        insert(TallyRow).from_select([*shared, *sums], query.group_by(*keys, TrialRow.failure))
    )


def retally(connection: Connection, trial: TrialRow) -> None:
    """Sum a new or corrected trial's hour afresh, since a peak cannot be subtracted."""
    hour = (TallyRow.recipe_id == trial.recipe_id, TallyRow.hour == trial.hour)
    spans = connection.execute(
        delete(TallyRow).where(*hour).returning(TallyRow.first_serial, TallyRow.last_serial)
    )
    ends = [trial.serial, *(end for span in spans for end in span)]
    same = (TrialRow.recipe_id == trial.recipe_id, TrialRow.hour == trial.hour)
    tally(connection, *same, TrialRow.serial.between(min(ends), max(ends)))
