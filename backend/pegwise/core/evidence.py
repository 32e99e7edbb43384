"""What a production trial measured, and what is usual for a recipe."""

from pydantic import BaseModel, ConfigDict, Field

CURVE_STEP_MM = 0.5


class _Figures(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Evidence(_Figures):
    """Each is there once the cycle has come that far."""

    hole: int = Field(description="Counts from 1")
    slot: int = Field(description="Of the tray, from 1")
    light: list[float] | None = Field(default=None, description="Log brightness of the peg and around it")
    light_distance: float | None = Field(default=None, description="From the recipe's usual; 1 is the limit")
    surface_mm: float | None = Field(default=None, description="How much higher than set up the tip touched")
    curve_n: list[float] | None = Field(default=None, description="Axial force, each 0.5 mm of depth")
    floor_mm: float | None = Field(default=None, description="From this piece's own surface")
    overruled: bool = Field(default=False, description="The tool's pose said seated, and the checks did not")
    centred: bool = Field(default=False, description="The hole's centre was felt")
    error_mm: float | None = Field(default=None, description="The encoder's median, over the kept frames")
    labels: list[list[float]] = Field(
        default=[], description="A recorded seam image's time in s, then the way to the mouth in mm: x, y, z"
    )


class Baseline(_Figures):
    """From the fresh pieces on which a recipe passed."""

    pieces: int
    light: list[float]
    light_spread: list[float]
    curve_n: list[float] = Field(description="The highest axial force, each 0.5 mm of depth")
    error_mm: float = Field(description="The encoder's median")
