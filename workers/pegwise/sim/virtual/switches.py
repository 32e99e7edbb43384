"""What a person can do to the virtual cell while it runs."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

PANEL_PORT = 8631


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Switches(_Request):
    # These three happen once, and are then off again.
    link_closed: bool = False
    link_reset: bool = False
    control_closed: bool = False

    link_silent: bool = False
    refused: bool = False
    local_mode: bool = False
    reserved_registers: bool = False
    slow_start: bool = False
    protective_stop: bool = False
    emergency_stop: bool = False
    safeguard_pause: bool = False
    force_frozen: bool = False
    force_reversed: bool = False
    camera_frozen: bool = False
    camera_silent: bool = False
    slider: float = Field(default=1.0, ge=0.01, le=1)
    version: str | None = Field(default=None, pattern=r"^\d{1,2}\.\d{1,2}$")

    @property
    def safety_mode(self) -> int:
        return 7 if self.emergency_stop else 3 if self.protective_stop else 5 if self.safeguard_pause else 1


class NewPiece(_Request):
    seed: list[Annotated[int, Field(ge=0)]] = Field(default=[0], min_length=1, max_length=8)
    seated: bool = False
    blocked: bool = False


_Newtons = Annotated[float, Field(ge=-200, le=200)]


class HandPush(_Request):
    force_n: tuple[_Newtons, _Newtons, _Newtons] = (0, 0, 0)  # along the base axes, until the next push


class Since(_Request):
    since_s: float = 0.0  # `time.monotonic` on this machine
