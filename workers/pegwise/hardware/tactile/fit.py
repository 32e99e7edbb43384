"""Fit the marker model and the principal components to one sensor, from the flow of presses on it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree

from pegwise.cell.interface import Floats
from pegwise.cell.tactile import FEATURES, MarkerModel, TouchBasis
from pegwise.core.errors import BadInput

_FRAMES = 24
_LEAST_FLOW = 0.03  # pitches
_PAPER_PITCH_PX = 26.0


class MarkerFit(NamedTuple):
    model: MarkerModel
    flow_px: float  # root mean square of the frames that were fitted
    residual_px: float  # and of what the model leaves unexplained


def fit_markers(rest_px: Floats, flows_px: Floats) -> MarkerFit:
    """From flows (frames, n, 2) that hold presses, shears and twists. Each frame's contact is fitted too."""
    pitch = float(np.median(KDTree(rest_px).query(rest_px, 2)[0][:, 1]))
    sizes = np.linalg.norm(flows_px, axis=2)
    if sizes.max() < _LEAST_FLOW * pitch:
        raise BadInput("The markers hardly move in these frames. Press, shear and twist harder")
    larger = np.flatnonzero(sizes.max(axis=1) >= np.median(sizes.max(axis=1)) / 2)
    chosen = larger[np.linspace(0, len(larger) - 1, min(_FRAMES, len(larger))).astype(int)]
    flows, weights = flows_px[chosen], sizes[chosen] ** 2 + 1e-12
    weights /= weights.sum(axis=1, keepdims=True)
    paper = MarkerModel(rest_px)
    prior = np.array([paper.dilate, paper.shear, paper.twist]) * (_PAPER_PITCH_PX / pitch) ** 2

    def model(values: Floats) -> MarkerModel:
        return MarkerModel(rest_px, *(prior * np.exp(values[:3])).tolist())

    def misses(values: Floats) -> Floats:
        # Per frame, in pitches: the contact's centre, its travel, its turn, its depth and its radius.
        each = values[3:].reshape(len(flows), 7)
        origin_px = pitch * each[:, :2]
        from_centre = np.linalg.norm(rest_px - origin_px[:, None], axis=2) / pitch
        depth_mm = each[:, 5:6] * (1 + np.tanh(4 * (each[:, 6:] - from_centre))) / 2
        made = model(values).flow(depth_mm, origin_px, pitch * each[:, 2:4], each[:, 4])
        # The last three keep a coefficient that no frame shows at the paper's value.
        return np.concatenate([(made - flows).ravel(), 0.02 * pitch * values[:3]])

    start = np.zeros((len(flows), 7))
    start[:, :2], start[:, 6] = weights @ rest_px / pitch, 1.5
    start[:, 2:4] = np.einsum("fn,fnk->fk", weights, flows) / pitch
    depends = np.zeros((flows.size + 3, start.size + 3), bool)
    depends[:, :3], depends[:-3, 3:] = True, np.kron(np.eye(len(flows)), np.ones((flows[0].size, 7)))
    values = np.concatenate([np.zeros(3), start.ravel()])
    most = np.concatenate([np.full(3, 6.0), np.full(start.size, np.inf)])
    fitted = least_squares(misses, values, bounds=(-most, most), jac_sparsity=depends, max_nfev=100)
    return MarkerFit(model(fitted.x), _rms(flows), _rms(fitted.fun[:-3]))


def _rms(pairs: Floats) -> float:
    return float(np.sqrt(2 * np.mean(pairs**2)))


class SensorFit(NamedTuple):
    markers: dict[str, MarkerFit]
    basis: TouchBasis | None  # None with too few frames
    explained: float | None  # the share of the flow's variance that the components hold
    loaded: bool  # whether the basis knows the loads

    def summary(self) -> list[dict[str, Any]]:
        return [
            {"finger": name, "markers": len(model.rest_px)}
            | {"dilate": model.dilate, "shear": model.shear, "twist": model.twist}
            | {"flow_px": flow_px, "residual_px": residual_px, "explained": self.explained}
            for name, (model, flow_px, residual_px) in self.markers.items()
        ]

    def to_json(self) -> dict[str, Any]:
        arrays = asdict(self.basis) if self.basis else {}
        basis = {key: array.tolist() for key, array in arrays.items() if self.loaded or key != "to_load"}
        rests = ({"rest_px": fit.model.rest_px.tolist()} for fit in self.markers.values())
        fingers = [row | rest for row, rest in zip(self.summary(), rests, strict=True)]
        return {"format": 1, "fingers": fingers, "basis": basis or None}


def fit_sensors(rests_px: Mapping[str, Floats], flows: Floats, loads: Floats | None = None) -> SensorFit:
    """From flat flows (frames, values) of all fingers in the order of their names, as `press` gives them."""
    names = sorted(rests_px)
    each = np.split(flows.reshape(len(flows), -1, 2), len(names), axis=1)
    markers = {name: fit_markers(rests_px[name], flow) for name, flow in zip(names, each, strict=True)}
    if len(flows) <= FEATURES:
        return SensorFit(markers, None, None, False)
    basis = TouchBasis.fit(flows, np.zeros((len(flows), 6)) if loads is None else loads)
    explained = basis.features(flows).var(axis=0).sum() / max(flows.var(axis=0).sum(), 1e-12)
    return SensorFit(markers, basis, float(explained), loads is not None)
