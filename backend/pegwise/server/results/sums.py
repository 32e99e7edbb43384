"""Results: the matrix, trends, start offsets, and recipe against recipe. All count production trials only."""

from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from uuid import UUID

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import func, literal_column, select

from pegwise.core.jobs import SkillName
from pegwise.core.statistics import rate_difference
from pegwise.core.tables.outcomes import Outcome, RecipeRow, TallyRow, TrialRow
from pegwise.server.context import Server
from pegwise.server.problems import Refusal, find
from pegwise.server.results.filters import ResultFilter, Scope, SeriesFilter, TrialFilter
from pegwise.server.results.summary import Figures, Summary, read_sums, summarise

MAX_POINTS = 100
"""A trend takes the shortest period that gives no more points than this, or else four weeks."""
MAX_STARTS = 1000
Period = Literal["hour", "day", "week", "four weeks"]
_HOURS: dict[Period, int] = {"hour": 1, "day": 24, "week": 7 * 24, "four weeks": 28 * 24}
_MONDAY = 24  # the hour at which the year 1 began

router = APIRouter(prefix="/results", tags=["results"])


class Result(Summary):
    part_id: int
    lighting_id: int
    skill: SkillName


class Results(BaseModel):
    simulated: bool
    entries: list[Result]


@router.get("")
def get_results(server: Server, wanted: Annotated[ResultFilter, Query()]) -> Results:
    """Production trials of simulated cells or of real ones, never both. Stopped trials do not count."""
    with server.database.read() as session:
        rows = read_sums(session, wanted.on(TallyRow), TallyRow.part_id, TallyRow.lighting_id, TallyRow.skill)
    places = summarise(rows, lambda row: (row.part_id, row.lighting_id, row.skill))
    entries = [Result(part_id=p[0], lighting_id=p[1], skill=p[2], **places[p]) for p in sorted(places)]
    return Results(simulated=wanted.simulated, entries=entries)


class TrendPoint(Figures):
    start: datetime = Field(description="On the server's wall clock, without a zone")


class Trend(BaseModel):
    period: Period
    points: list[TrendPoint] = Field(description="Oldest first. A period without trials has none")


@router.get("/trend")
def get_trend(server: Server, wanted: Annotated[SeriesFilter, Query()]) -> Trend:
    where = wanted.on(TallyRow)
    with server.database.read() as session:
        span = session.scalar(select(func.max(TallyRow.hour) - func.min(TallyRow.hour)).where(*where)) or 0
        period = next((p for p, hours in _HOURS.items() if span < MAX_POINTS * hours), None) or "four weeks"
        # Literals, since PostgreSQL groups by an expression only if it holds no parameter.
        start: Any = literal_column(f"hour - (hour - {_MONDAY}) % {_HOURS[period]}").label("start")
        points = summarise(read_sums(session, where, start), lambda row: row.start)
    epoch = datetime.combine(date.min, time())
    return Trend(
        period=period,
        points=[TrendPoint(start=epoch + timedelta(hours=h - _MONDAY), **points[h]) for h in sorted(points)],
    )


class Starts(BaseModel):
    """Lists of equal length, newest first."""

    # An object for each trial would often set off a full garbage collection, which stalls the whole server.
    trial_id: list[str]
    x_mm: list[float]
    y_mm: list[float]
    outcome: list[Outcome]


class StartFilter(SeriesFilter):
    success: bool | None = None


@router.get("/starts")
def get_starts(server: Server, wanted: Annotated[StartFilter, Query()]) -> Starts:
    """Where the newest 1,000 trials began, from the hole, leaving out those whose start is not known."""
    columns = select(TrialRow.id, TrialRow.start_offset_mm, TrialRow.failure)
    starts = Starts(trial_id=[], x_mm=[], y_mm=[], outcome=[])
    with server.database.read() as session:
        query = TrialFilter(purpose="production", **dict(wanted)).narrow(session, columns)
        query = query.order_by(TrialRow.serial.desc()).limit(MAX_STARTS)
        for trial_id, at, failure in session.connection().execute(query).yield_per(100):
            if at is not None and failure != "stopped":
                starts.trial_id.append(str(trial_id))
                starts.x_mm.append(round(at[0], 2))
                starts.y_mm.append(round(at[1], 2))
                starts.outcome.append(failure or "seated")
    return starts


class RecipeResult(Summary):
    recipe_id: UUID


@router.get("/recipes")
def list_recipe_results(server: Server, wanted: Annotated[SeriesFilter, Query()]) -> list[RecipeResult]:
    """Each recipe's share of a result."""
    with server.database.read() as session:
        rows = read_sums(session, wanted.on(TallyRow), TallyRow.recipe_id)
    return [
        RecipeResult(recipe_id=key, **sums) for key, sums in summarise(rows, lambda r: r.recipe_id).items()
    ]


class Comparison(BaseModel):
    simulated: bool
    first: Summary
    second: Summary
    difference: float = Field(description="The second's success rate less the first's")
    interval: tuple[float, float] = Field(description="95% Newcombe interval of the difference")
    better: Literal["first", "second"] | None = Field(description="Null while the interval holds zero")


@router.get("/comparison")
def compare_recipes(
    server: Server, first: UUID, second: UUID, since: date | None = None, until: date | None = None
) -> Comparison:
    """Two recipes of one skill, both simulated or both real."""
    where = Scope.model_construct(since=since, until=until).on(TallyRow)
    with server.database.read() as session:
        pair = [find(session, RecipeRow, key, "recipe") for key in (first, second)]
        rows = read_sums(session, [*where, TallyRow.recipe_id.in_((first, second))], TallyRow.recipe_id)
    if len({(recipe.skill, recipe.cell.simulated) for recipe in pair}) > 1:
        raise Refusal(409, "Compare recipes of one skill, and both simulated or both real.")
    sums = summarise(rows, lambda row: row.recipe_id)
    for recipe in pair:
        if recipe.id not in sums:
            raise Refusal(409, f"Recipe {recipe.version} has no production trials on these days.")
    a, b = Summary(**sums[first]), Summary(**sums[second])
    difference, low, high = rate_difference((a.successes, a.trials), (b.successes, b.trials))
    return Comparison(
        simulated=pair[0].cell.simulated,
        first=a,
        second=b,
        difference=difference,
        interval=(low, high),
        better="second" if low > 0 else "first" if high < 0 else None,
    )
