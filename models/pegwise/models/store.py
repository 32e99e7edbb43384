"""Weights on disk: a safetensors file, and beside it a JSON card that says how they were made."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from pegwise.core.errors import BadInput

SHIPPED = Path(__file__).parent / "weights"

Tensors = dict[str, torch.Tensor]


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def save_weights(folder: Path, name: str, tensors: Tensors, card: dict[str, Any]) -> None:
    """Each file appears whole or not at all, and the card last."""
    folder.mkdir(parents=True, exist_ok=True)
    _replace(
        folder / f"{name}.safetensors", save({key: value.contiguous() for key, value in tensors.items()})
    )
    _replace(folder / f"{name}.json", json.dumps(card, indent=2).encode() + b"\n")


def load_weights(folder: Path | None, name: str) -> Tensors:
    """From a folder that `pegwise train` wrote, or the shipped weights for None."""
    path = (folder or SHIPPED) / f"{name}.safetensors"
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise BadInput(f"{path}: these weights cannot be read ({error}). Train them again") from error


def load_card(folder: Path, name: str) -> dict[str, Any] | None:
    path = folder / f"{name}.json"
    return json.loads(path.read_bytes()) if path.exists() else None


def under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors whose names start with `prefix.`, without it."""
    return {
        key.removeprefix(f"{prefix}."): value
        for key, value in tensors.items()
        if key.startswith(f"{prefix}.")
    }
