"""The first part of Teach: measure the hole by touch while taking the peg out. Metres, base frame."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from pegwise.cell.interface import Floats
from pegwise.cell.poses import matrix, vector
from pegwise.core.errors import TeachRefused
from pegwise.skills.driver import TEACH_SPEED_M_S, UP, Driver
from pegwise.skills.seam.key import feel_play
from pegwise.skills.seam.presses import (
    FEEL_N,
    FEEL_SPEED_M_S,
    NOT_SEATED,
    Chord,
    Press,
    feel_centre,
    feel_chord,
    mean_stiffness_n_m,
    settle,
    touch,
)

_SEAT_TRAVEL_M = 0.002
DEEPEST_M = 0.045
_FOLLOW_M_N = 0.000015
_THINNEST_POST_M, _HIGHEST_NOSE_M = 0.002, 0.006
_ASIDE_M, _WIDEST_LEAD_IN_M = 0.001, 0.008
_JUST_INSIDE_M, _LEAST_RISE_M = 0.0015, 0.003
_LEAST_DRIFT_M = 0.000025  # four times the scatter of the presses
MOST_LEAN_RAD = float(np.radians(3))


class Fit(BaseModel):
    """The hole as the tool feels it. Places are those of the tool point, with the peg under no load."""

    model_config = ConfigDict(frozen=True)

    mouth_m: tuple[float, float, float]  # the peg is centred and its tip level with the surface
    rotation: tuple[float, float, float]  # the peg is along the hole's axis, and in the middle of its play
    depth_m: float  # from the mouth to where the peg bottoms out
    clearance_m: float
    axial_n_m: float  # stiffness of arm and grasp together
    sideways_n_m: float
    play_rad: float | None = None
    """How far a keyed peg can turn either way in its hole. None if it turns freely."""
    post: bool = False
    """The held part has the hole, and goes over a post."""
    lead_in_m: float = 0.0
    """The chamfers of peg and hole together are at least this wide, and less than a millimetre wider."""

    @property
    def axis(self) -> Floats:
        return matrix(np.array(self.rotation))[:, 2]


def _leave(driver: Driver, centre_m: Floats, wall_m: float) -> float:
    """Slide up one wall until it is gone. Gives the tool's height there, to within a millimetre or so."""
    beside = centre_m + np.array([wall_m, 0, 0])
    settle(driver, beside)
    pressed_n, began_s = -driver.force[0], driver.observation.time_s
    while -driver.force[0] > 0.3 * pressed_n:
        if driver.position[2] - centre_m[2] > DEEPEST_M:
            raise TeachRefused(
                f"The hole is deeper than {1000 * DEEPEST_M:.0f} mm, which Teach cannot handle."
            )
        if driver.force[2] < -12 or driver.observation.time_s > began_s + 10:
            raise TeachRefused("The peg is stuck in the hole. Free it by hand, then try again.")
        if -driver.force[0] > 0.6 * pressed_n:  # a wall that leans is followed, but not one that ends
            beside[0] += (pressed_n + driver.force[0]) * _FOLLOW_M_N
        goal = _along(driver, beside, driver.position[2] + 0.0006)
        driver.steer(goal + 0.0014 * UP, 0.6 * TEACH_SPEED_M_S, 15 * UP)
    return float(driver.position[2])


def _along(driver: Driver, place_m: Floats, height_m: float) -> Floats:
    """Where the peg's axis through a place reaches a height."""
    axis = matrix(driver.rotation)[:, 2]
    return place_m + axis * float(height_m - place_m[2]) / float(axis[2])


def _lean(driver: Driver, centre_m: Floats, deep: list[Chord], surface_m: float, inside_m: float) -> Floats:
    """The hole's axis less the peg's, from chords at the floor and the same ones just inside the mouth."""
    height_m, drifts_m = surface_m - inside_m, np.zeros((2, 3))
    if height_m - centre_m[2] < _LEAST_RISE_M:
        return np.zeros(3)
    driver.move(_along(driver, centre_m, surface_m + 0.0004), within_m=0.00005)
    for _ in range(round(inside_m / 0.00008)):
        driver.steer(_along(driver, centre_m, height_m - 0.0003), 2 * FEEL_SPEED_M_S, -FEEL_N * UP)
        if driver.position[2] < height_m:
            break
    else:  # the peg lies so askew that it has caught on the rim
        return np.zeros(3)
    for low in deep:
        high = feel_chord(driver, _along(driver, low.from_m, height_m), low.axis)
        for sign, chord in ((-1, low), (1, high)):
            # One stiffness for both walls is steady. Each wall's own is right, since the tip gives more.
            middles_m = np.array([chord.middle_m(mean_stiffness_n_m([chord])), chord.middle_m()])
            drifts_m[:, low.axis] += sign * (middles_m - chord.from_m[low.axis])
    settle(driver, _along(driver, centre_m, height_m))
    # A peg that leans in its hole is held by its tip on one side and by the rim on the other. So the middle
    # of its play follows the hole's axis at half the depth of the tip.
    steady_m, right_m = drifts_m
    lean: Floats = 2 * right_m / (height_m - centre_m[2]) * (np.linalg.norm(steady_m) > _LEAST_DRIFT_M)
    return lean


def _surface(driver: Driver, over_m: Floats, aside_m: float) -> tuple[Press, float]:
    """Press beside the hole, and further along x for as long as that meets a chamfer or a round nose.

    Also gives how much further it had to go.
    """
    beside = over_m + np.array([aside_m, 0, 0])
    for further_m in np.arange(0, _WIDEST_LEAD_IN_M, _ASIDE_M):
        beside[0], beside[2] = over_m[0] + aside_m + further_m, max(beside[2], driver.position[2] + 0.0003)
        settle(driver, np.append(driver.position[:2], beside[2]))
        for _ in range(80):  # over whatever is still in the way
            if beside[0] - driver.position[0] < 0.0001:
                break
            if driver.force[0] < -1.5 or driver.position[2] < beside[2] - 0.0001:
                beside[2] = min(beside[2] + 0.0002 * (driver.force[0] < -1.5), over_m[2] + _HIGHEST_NOSE_M)
                driver.steer(np.append(driver.position[:2], beside[2]), 2 * FEEL_SPEED_M_S)
            else:
                driver.steer(beside, FEEL_SPEED_M_S)
        if (press := touch(driver, -UP, 0.004, beside)) is None:
            break
        if -driver.force[0] < 0.25 * driver.force[2] + 0.15:
            return press, float(further_m)
    raise TeachRefused("No surface was felt beside the hole. Check that the part is fixed in place.")


def _over_post(driver: Driver, centre_m: Floats, aside_m: float) -> bool:
    """From a press on the surface, `aside_m` along x. A peg rests on the side that it was moved to; a collar
    rests on the other. A second press, moved the other way, cancels any error in the tool's point."""

    def lever_m() -> float:
        wrenches = []
        for _ in range(4):
            driver.steer(driver.position - 0.001 * UP, FEEL_SPEED_M_S, -2 * FEEL_N * UP)
            wrenches += [sample.wrench for sample in driver.observation.samples[0]]
        _, _, force_n, _, moment_n_m, _ = np.mean(wrenches, axis=0)
        return float(-moment_n_m / max(force_n, 1.0))

    if (first_m := lever_m()) > 0:
        return False
    other = np.array([centre_m[0] - aside_m, centre_m[1], driver.position[2] + 0.001])
    settle(driver, np.append(driver.position[:2], other[2]))
    settle(driver, other)
    return touch(driver, -UP, 0.002, other) is not None and lever_m() - first_m > _THINNEST_POST_M


def _take_out(driver: Driver, turning: bool, leaning: bool) -> tuple[Fit, Floats]:
    """Also gives the lean that is left between hole and peg."""
    seat = driver.position
    # The operator may have left the peg pressed down, which the last tare took for zero.
    settle(driver, seat + 0.0006 * UP)
    driver.tare()
    floor = touch(driver, -UP, _SEAT_TRAVEL_M, seat)
    if floor is None:
        settle(driver, seat)
        raise TeachRefused(NOT_SEATED.format("it did not meet the bottom"))
    lifted = np.append(seat[:2], 0.0003 - floor.contact_m(floor.stiffness_n_m))
    centre, chords = feel_centre(driver, lifted, (0,))
    driver.tare()  # the operator may also have left it pressed against a wall
    centre, across = feel_centre(driver, centre, (1,))
    chords += across
    play_rad = feel_play(driver) if turning else None
    centre, more = feel_centre(driver, centre, (0,) if play_rad is None else (0, 1, 0))
    sideways_n_m, deep = mean_stiffness_n_m(chords + more), (chords + more)[-2:]
    clearance_m = max(min(chord.length_m(sideways_n_m) for chord in deep), 2e-5)
    out_m = _leave(driver, centre, deep[-1].length_m(sideways_n_m) / 2 + 3.0 / sideways_n_m)

    over_m = _along(driver, centre, out_m + 0.0003)
    surface, lead_in_m = _surface(driver, over_m, clearance_m / 2 + _ASIDE_M)
    axial_n_m = (floor.stiffness_n_m + surface.stiffness_n_m) / 2
    surface_m, floor_m = -surface.contact_m(axial_n_m), -floor.contact_m(axial_n_m)
    post = _over_post(driver, centre, clearance_m / 2 + _ASIDE_M + lead_in_m)
    settle(driver, np.append(driver.position[:2], surface_m + 0.0005))
    lean = _lean(driver, centre, deep, surface_m, _JUST_INSIDE_M + 2 * lead_in_m) if leaning else np.zeros(3)
    driver.pull_out(surface_m + 0.001)
    return Fit(
        mouth_m=tuple(_along(driver, centre, surface_m) + lean * (surface_m - centre[2]) / 2),
        rotation=tuple(driver.rotation),
        depth_m=surface_m - floor_m,
        clearance_m=clearance_m,
        axial_n_m=axial_n_m,
        sideways_n_m=sideways_n_m,
        play_rad=play_rad,
        post=post,
        lead_in_m=lead_in_m,
    ), lean


def _put_back(driver: Driver, fit: Fit) -> None:
    driver.move(np.array(fit.mouth_m) + 0.0005 * UP, within_m=0.00005)
    floor_m = fit.mouth_m[2] - fit.depth_m
    deadline_s = driver.observation.time_s + 2 + fit.depth_m / FEEL_SPEED_M_S
    while driver.position[2] > floor_m + 0.0004:
        if driver.observation.time_s > deadline_s:
            raise TeachRefused("The hole leans, and the peg would not go back in. Level the fixture.")
        goal = np.append(driver.position[:2], floor_m)
        driver.steer(goal, 2 * FEEL_SPEED_M_S, -2 * FEEL_N * UP, floating=True)


def feel_hole(driver: Driver, *, turning: bool = True) -> Fit:
    """From a seated peg to one that hovers over the hole. Without `turning`, the tool keeps its rotation."""
    driver.tare()
    fit, lean = _take_out(driver, turning, turning)
    if not lean.any():
        return fit
    if np.linalg.norm(lean) > MOST_LEAN_RAD:
        raise TeachRefused(
            f"The hole leans {np.degrees(np.linalg.norm(lean)):.0f} degrees from the peg. Level the fixture."
        )
    # All that was felt, was felt with the peg askew.
    driver.rotation = vector(matrix(np.cross(UP, lean)) @ matrix(driver.rotation))
    _put_back(driver, fit)
    return _take_out(driver, turning, False)[0]
