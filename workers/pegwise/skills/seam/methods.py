"""The seam pipeline's settings. The paper's method, ours and every comparison are values of one class."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Sweep(BaseModel):
    """Contactless spirals over the hole, one a level."""

    model_config = ConfigDict(frozen=True)

    heights_mm: tuple[float, ...]
    radii_mm: tuple[float, ...]
    turns: float
    swing_deg: float = 0.0  # the tool turns to and fro by this much meanwhile
    level_s: float  # a level takes longer where the speed limit demands it


class Method(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    image: Literal["wide", "patches"] | None = "wide"
    """`patches` is the paper's 22x22 seam-based image and encoder, steered by its policy. `wide` is ours,
    steered by a belief over the hole's place. With none, the search is a blind spiral."""
    sweep: Sweep = Sweep(
        heights_mm=(3.8, 3.0, 2.2, 1.4, 0.7), radii_mm=(7.0, 7.0, 4.5, 2.5, 1.5), turns=1.6, level_s=2.0
    )
    tune: Literal["encoder", "encoder and decoder"] | None = "encoder"
    checks_itself: bool = True
    """Teach refuses when its held-back error is too high, and a benchmark also demands the proof."""
    swap_surface: bool = True
    measure_latency: bool = True
    follow_tip: bool = True
    rule_out_touched: bool = True
    turn: bool = True
    """Teach feels for a key and for the hole's axis, and trials correct a keyed peg's angle."""
    ease: bool = True
    """In the hole, the tool gives way to moments, which frees a peg that has jammed."""


_PAPER = Method(
    name="paper",
    image="patches",
    sweep=Sweep(heights_mm=(3.0, 2.0, 1.0, 0.5, 0.15), radii_mm=(7.5,) * 5, turns=10, level_s=60.0),
    checks_itself=False,
    turn=False,
    ease=False,
)

METHODS = {
    method.name: method
    for method in (
        Method(name="default"),
        _PAPER,
        Method(name="untaught", tune=None, checks_itself=False),
        Method(name="spiral", image=None, tune=None, checks_itself=False, turn=False),
        _PAPER.model_copy(update={"name": "paper-unfrozen", "tune": "encoder and decoder"}),
        Method(name="no-swap", swap_surface=False, checks_itself=False),
        Method(name="no-latency", measure_latency=False, checks_itself=False),
        Method(name="no-tip", follow_tip=False, checks_itself=False),
        Method(name="no-turn", turn=False, checks_itself=False),
        Method(name="no-ease", ease=False, checks_itself=False),
        Method(name="no-touch", rule_out_touched=False, checks_itself=False),
    )
}
