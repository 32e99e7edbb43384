from dataclasses import replace
from typing import get_args

from hypothesis import given, settings
from hypothesis import strategies as st

from pegwise.core.line import RESULT_CODES
from pegwise.core.results import Failure
from pegwise.server.line.handshake import Handshake

EVENTS = st.lists(
    st.sampled_from(
        ["start", "result_ack", "abort", "reset", "beat", "silence", "finish", "waiting", "fault"]
    ),
    max_size=60,
)


def test_every_failure_has_a_code_of_its_own():
    assert set(get_args(Failure)) < RESULT_CODES.keys()
    assert len(set(RESULT_CODES.values())) == len(RESULT_CODES)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(EVENTS)
def test_only_a_rising_edge_starts_and_no_result_is_overwritten(events):
    shake, cell, now_s, beat_s, owed = Handshake(), {"waiting": True, "fault": False}, 100.0, 0.0, 0
    for event in events:
        heard, said, edges = shake.heard, shake.said, []
        if event == "beat":
            edges, beat_s = shake.hear(replace(heard, plc_heartbeat=heard.plc_heartbeat + 1), now_s), now_s
        elif event == "silence":
            now_s += 2
        elif event == "finish":
            if owed:
                shake.finish(7, 1)
                owed -= 1
        elif event in cell:
            cell[event] = not cell[event]
        else:
            edges = shake.hear(replace(heard, **{event: not getattr(heard, event)}), now_s)
        assert edges in ([], [event])
        assert not (edges and getattr(heard, event))
        owed += edges == ["start"]
        shake.see_cell(now_s, **cell)
        now = shake.said
        assert now.busy == owed <= 1 and not (now.busy and now.result_valid)
        assert now.result_valid >= said.result_valid or event == "result_ack"
        if now.ready:
            assert now.robot_clear and now_s - beat_s < 3 and cell == {"waiting": True, "fault": False}
            assert not (now.busy or now.result_valid or shake.heard.start)
