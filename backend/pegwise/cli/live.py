"""`pegwise bench live` and `requests`."""

import sys
from typing import Annotated

import typer

from pegwise.cli.output import AsJson, emit


def live(
    viewers: Annotated[
        int, typer.Option(min=1, max=200, help="Viewers at once. Of several, one stalls.")
    ] = 1,
    seconds: Annotated[float, typer.Option(min=1, max=3600, help="How long to watch.")] = 20,
    stops: Annotated[int, typer.Option(min=1, max=1000, help="How often to press Stop.")] = 5,
    seed: Annotated[int, typer.Option(min=0, max=2**31 - 1)] = 0,
    as_json: AsJson = False,
) -> None:
    """Start a console, run a job and watch it: frame rate, frame age, Stop, and the control loop."""
    from pegwise.bench.live import bench_live

    emit([bench_live(viewers, seconds, stops, seed, lambda text: print(text, file=sys.stderr))], as_json)


def requests(
    pieces: Annotated[int, typer.Option(min=1, max=1000, help="For each transport.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Start a console and a line: the time from a request to the arm's first motion."""
    from pegwise.bench.requests import bench_requests

    emit(bench_requests(pieces, lambda text: print(text, file=sys.stderr)), as_json)
