"""What blocks Start. Finding out moves nothing, and leaves a running robot program alone."""

from pegwise.core.setup import Setup
from pegwise.hardware import dashboard
from pegwise.hardware.monitor import Monitor
from pegwise.hardware.problems import Blocker, NotReady
from pegwise.hardware.robotiq import Gripper
from pegwise.hardware.senses import Senses

UNCONFIRMED = Blocker("force_sign", "The force's direction is not confirmed. Do the set-up's hand push.")


def preflight(setup: Setup) -> list[Blocker]:
    """Takes a second or two. It opens the cameras, so no `RealCell` or preview may have them."""
    with Senses(setup) as senses:
        blockers = controller_blockers(setup)
        if not any(blocker.code == "unreachable" for blocker in blockers):
            try:
                with Monitor(setup) as monitor:
                    blockers += monitor.blockers()
            except NotReady as error:
                blockers += error.blockers
        return blockers + senses.check()


def controller_blockers(setup: Setup) -> list[Blocker]:
    """Those that can be found without the arm's driver."""
    blockers = dashboard.blockers(setup.robot)
    if setup.gripper and not any(blocker.code == "unreachable" for blocker in blockers):
        try:
            with Gripper(setup) as gripper:
                gripper.check()
        except NotReady as error:
            blockers += error.blockers
    return blockers if setup.force_confirmed else [*blockers, UNCONFIRMED]
