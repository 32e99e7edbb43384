"""The `pegwise` command. Each command imports what it needs when it runs, so that all start quickly."""

import errno
import os
import sys

import typer

from pegwise.cli import (
    backup,
    bench,
    bench_import,
    bench_plant,
    bench_shift,
    bench_ur,
    doctor,
    live,
    part,
    serve,
    tactile,
    train,
    virtual,
    worker,
)
from pegwise.core.errors import PegwiseError

app = typer.Typer(
    help="Teach a robot a new peg-in-hole part in one click, run it, and watch from anywhere.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    serve.serve,
    serve.link,
    serve.token,
    worker.worker,
    backup.backup,
    backup.restore,
    doctor.doctor,
):
    app.command()(command)
bench.app.command()(live.live)
bench.app.command()(live.requests)
bench.app.command()(bench_plant.faults)
bench.app.command()(bench_plant.load)
bench.app.command()(bench_ur.ur)
for benchmark in (bench_shift.shift, bench_shift.tune, bench_shift.lamp):
    bench.app.command()(benchmark)
bench.app.command("import")(bench_import.cad_import)
app.command()(virtual.virtual_ur)
app.add_typer(tactile.app, name="tactile")
app.add_typer(train.app, name="train")
app.add_typer(part.app, name="part")
app.add_typer(bench.app, name="bench")


def main() -> None:
    # Torch's threads otherwise spin while they wait, which is ruinous when another process takes a core.
    # Workers inherit this.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        app(prog_name="pegwise")
    except PegwiseError as error:
        sys.exit(f"pegwise: {error}")
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        sys.exit(f"pegwise: {error.filename or 'a file'} cannot be written, since its disk is full.")


if __name__ == "__main__":
    main()
