import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from pegwise.core.orders import Production
from pegwise.core.part_setup import SIMULATED_SETUP, PartSetup


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["", "A-", "7x", "销"]), st.integers(0, 9999), st.integers(0, 9999), st.integers(1, 6))
def test_serials_count_up_in_their_last_number_and_keep_its_width(prefix, first, done, width):
    serial = Production(first_serial=f" {prefix}{first:0{width}}/b ").serial(done)
    assert re.fullmatch(f"{prefix}{first + done:0{width}}/b", serial)


@pytest.mark.parametrize("serial", ["ABC", "", "A\n1", "9" * 64])
def test_a_serial_that_cannot_count_is_refused(serial):
    with pytest.raises(ValidationError):
        Production(first_serial=serial)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 50), st.integers(1, 50))
def test_a_slanted_tray_has_evenly_spaced_slots_between_its_corners(columns, rows):
    def place(column, row):
        return (500 + 3 * column - row, column + 4 * row, 60 + 0.1 * column)

    tray = {"columns": columns, "rows": rows}
    tray |= {"row_end_mm": place(columns - 1, 0), "column_end_mm": place(0, rows - 1)}
    setup = PartSetup(**SIMULATED_SETUP.model_dump() | {"tray": tray})
    for index in (0, setup.slots // 2, setup.slots - 1):
        assert setup.slot(index).tip_mm == pytest.approx(place(index % columns, index // columns))
