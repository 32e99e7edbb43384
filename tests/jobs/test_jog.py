"""Hold-to-move, on a clock that the test sets."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pegwise.core.protocol import Jog
from pegwise.jobs.demonstrate import JogPilot
from pegwise.jobs.pendant import Pendant
from pegwise.jobs.task import JobFailed

UP = (0, 0, 1, 0, 0, 0)


class Clock:
    now_s = 100.0

    def __call__(self):
        return self.now_s


@settings(derandomize=True, database=None)
@given(st.integers(-200, 2000), st.integers(0, 400))
def test_a_jog_counts_only_just_after_it_came_and_only_if_it_came_in_time(delay_ms, since_ms):
    clock = Clock()
    pendant = Pendant(clock)
    clock.now_s += 5
    ticket = pendant.ticket()
    clock.now_s += (delay_ms + 0.5) / 1000
    pendant.hear(Jog(axes=UP, ticket=ticket))
    clock.now_s += (since_ms + 0.5) / 1000
    assert any(pendant.read()[0]) == (0 <= delay_ms < 500 and since_ms < 100)


def test_what_was_meant_for_the_last_demonstration_does_not_reach_the_next():
    clock = Clock()
    pendant = Pendant(clock)
    jog = Jog(axes=UP, ticket=pendant.ticket(), done=True)
    pendant.hear(jog)
    clock.now_s += 0.01
    pendant.forget()
    pendant.hear(jog)
    assert pendant.read() == ((0,) * 6, False)


@pytest.fixture
def hand():
    pendant, shown = Pendant(Clock()), []
    pilot = JogPilot(pendant, lambda **fields: shown.append(fields), lambda: None)

    def decide(height_m, **jog):
        pendant.hear(Jog(ticket=pendant.ticket(), **jog))
        return pilot(None, height_m), shown[-1]

    return decide


def test_done_needs_a_clear_peg_and_the_arm_stands_through_the_warning(hand):
    assert hand(0.01, done=True)[1]["refusal"] == "Raise the peg 12 mm more."
    assert hand(0.03, axes=UP)[0].tolist() == [0, 0, 0.5, 0, 0, 0]
    for _ in range(30):
        action, shown = hand(0.03, axes=UP, done=True)
        assert shown["state"] == "warning" and not action.any()
    assert hand(0.03)[0] is None


def test_an_idle_jog_times_out(hand):
    for _ in range(599):
        hand(0)
    with pytest.raises(JobFailed, match="Nobody jogged for 60 s"):
        hand(0)
