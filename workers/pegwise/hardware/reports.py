"""What the arm's driver and its owner tell each other. Times are `time.monotonic`, which they share."""

from typing import NamedTuple

from pegwise.hardware.problems import Blocker


class Order(NamedTuple):
    """Holds until the next one, or until it is too old."""

    number: int
    sent_s: float
    zero: list[float] | None = None  # the force sensor's; nothing moves without one
    setpoint: list[list[float]] | None = None  # pose, compliance, push and give
    speed_m_s: float = 0.0
    freedrive: bool = False
    end: bool = False
    hand_back: list[int] | None = None  # the ticket of a hand-over, and its result code


class Reading(NamedTuple):
    """The arm, 125 times a second, in the base frame."""

    time_s: float
    pose: list[float]  # of the tool, with z up the peg
    velocity: list[float]
    wrench: list[float]  # on the tool's point, not tared
    order: int  # the number of the one in force
    held: bool  # a sensor is late, so the arm stands still
    lateness_s: list[float]  # of each control tick since the last reading
    ticket: (
        int  # of a hand-over by the robot's own program; 0 while that has the arm, and -1 once it has ended
    )
    blockers: list[Blocker]  # only from a driver that watches; one in control halts instead
