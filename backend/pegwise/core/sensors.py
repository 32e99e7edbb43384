"""What a cell is made of, as far as a skill, its weights and its demonstrations depend on it."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Arms = Literal[1, 2]


class Sensors(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    arms: Arms = 1
    camera: Literal["wrist", "fixed"] = "wrist"
    fingers: tuple[str, ...] = Field(default=(), description="The tactile sensors' names, two for a gripper")
    markers: int = Field(default=0, description="On each tactile sensor")

    @classmethod
    def for_touch(cls, arms: Arms) -> Self:
        """The simulated cell of the touch skill."""
        fingers = ("peg-left", "peg-right", "hole-left", "hole-right")[: 2 * arms]
        return cls(arms=arms, camera="fixed", fingers=fingers, markers=99)

    def same_but_for_the_grid(self, other: Self) -> bool:
        return other.model_copy(update={"markers": self.markers}) == self

    def __str__(self) -> str:
        touch = (
            f"{len(self.fingers)} tactile fingers of {self.markers} markers" if self.fingers else "no touch"
        )
        return f"{'one arm' if self.arms == 1 else 'two arms'}, a {self.camera} camera and {touch}"


SEAM_SENSORS = Sensors()
