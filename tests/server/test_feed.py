import time

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from pegwise.server.cells.feed import HISTORY_SAMPLES, Feed, Viewer


def image(number, job="a"):
    return {"stream": "wrist", "job_id": job, "wall_s": time.time(), "data": number}


def samples(times, job="a"):
    columns = {"time_s": list(times), "force_n": [[0, 0, t] for t in times], "speed_mm_s": list(times)}
    return {"stream": "samples", "job_id": job, "wall_s": time.time(), **columns}


def test_a_stalled_viewer_gets_two_frames_and_then_the_newest():
    feed, stalled, quick = Feed(), Viewer(1), Viewer(2)
    seen = {stalled: [], quick: []}
    for number in range(10):
        feed.publish(image(number))
        for viewer, frames in seen.items():
            frames += [message["data"] for message in feed.take(viewer)]
        quick.acknowledge("wrist")
    assert seen == {stalled: [0, 1], quick: list(range(10))}
    stalled.acknowledge("wrist")
    assert [message["data"] for message in feed.take(stalled)] == [9]


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(st.integers(1, 20), st.booleans()), min_size=1, max_size=40))
def test_every_sample_arrives_once_however_the_viewer_acknowledges(batches):
    feed, viewer, seen, count = Feed(), Viewer(1), [], 0
    for size, acknowledges in [*batches, (1, True)]:
        feed.publish(samples(range(count, count + size)))
        count += size
        if acknowledges:
            viewer.acknowledge("samples")
        seen += [force[2] for message in feed.take(viewer) for force in message["force_n"]]
    assert seen == list(range(count))


def test_a_new_viewer_gets_recent_history_of_the_current_job_only():
    feed = Feed()
    feed.publish(image(0))
    feed.publish(samples(range(5000)))
    assert feed.take(Viewer(1))[1]["time_s"] == list(range(5000 - HISTORY_SAMPLES, 5000))
    feed.publish(samples([0, 1], job="b"))
    assert [message["time_s"] for message in feed.take(Viewer(1))] == [[0, 1]]


@pytest.mark.parametrize("junk", ["text", b"\xc1", msgpack.packb([1]), msgpack.packb({"ack": [1]})])
def test_a_message_that_is_no_acknowledgement_closes_the_socket(console, junk):
    with console.watch("sim") as socket, pytest.raises(ConnectionClosed) as closed:
        socket.send(junk)
        while True:
            socket.recv(5)
    assert closed.value.rcvd.code == 1003
