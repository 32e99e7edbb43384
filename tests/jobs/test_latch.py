from pegwise.jobs.latch import HaltLatch


def test_a_halt_outlasts_restarts_until_it_is_reset(tmp_path):
    latch = HaltLatch(tmp_path)
    latch.engage("fault", "First.")
    assert latch.engage("stop", "Second.").reason == "First."
    latch.close()
    latch = HaltLatch(tmp_path)
    assert latch.stop.is_set() and latch.halt.reason == "First."
    latch.reset()
    latch.close()
    assert not HaltLatch(tmp_path).stop.is_set()


def test_a_crash_or_a_damaged_record_halts(tmp_path):
    HaltLatch(tmp_path)
    latch = HaltLatch(tmp_path)
    assert latch.stop.is_set() and latch.halt.cause == "crash"
    latch.close()
    (tmp_path / "halt.json").write_text("{")
    assert HaltLatch(tmp_path).stop.is_set()
