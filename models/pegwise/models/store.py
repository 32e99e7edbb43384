"""Weights on disk: a safetensors file, and beside it a JSON card that says how they were made."""

import json
from pathlib import Path
from typing import Any, TypeVar

import torch
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError
from safetensors.torch import load, load_file, save

from pegwise.core.errors import BadInput

SHIPPED = Path(__file__).parent / "weights"

Tensors = dict[str, torch.Tensor]


Card = TypeVar("Card", bound=BaseModel)


def pack(tensors: Tensors, card: BaseModel | None = None) -> bytes:
    """A safetensors file, with a recipe's card in its metadata."""
    metadata = None if card is None else {"card": card.model_dump_json()}
    return save({name: tensor.contiguous() for name, tensor in tensors.items()}, metadata)


def unpack(blob: bytes, kind: type[Card]) -> tuple[Card, Tensors]:
    try:
        tensors = load(blob)
        # The library reads metadata only from files. The header is JSON, after its length in eight bytes.
        header = json.loads(blob[8 : 8 + int.from_bytes(blob[:8], "little")])
        return kind.model_validate_json(header["__metadata__"]["card"]), tensors
    except (SafetensorError, KeyError, ValidationError) as error:
        raise BadInput("This recipe is damaged, or from a newer Pegwise. Teach the part again.") from error


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def save_weights(
    folder: Path, name: str, tensors: Tensors, card: dict[str, Any], inner: BaseModel | None = None
) -> None:
    """Each file appears whole or not at all, and the card last."""
    folder.mkdir(parents=True, exist_ok=True)
    _replace(folder / f"{name}.safetensors", pack(tensors, inner))
    _replace(folder / f"{name}.json", json.dumps(card, indent=2).encode() + b"\n")


def load_weights(folder: Path | None, name: str) -> Tensors:
    """From a folder that `pegwise train` wrote, or the shipped weights for None."""
    path = (folder or SHIPPED) / f"{name}.safetensors"
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise BadInput(f"{path}: these weights cannot be read ({error}). Train them again") from error


def load_packed(folder: Path | None, name: str, kind: type[Card]) -> tuple[Card, Tensors]:
    path = (folder or SHIPPED) / f"{name}.safetensors"
    try:
        return unpack(path.read_bytes(), kind)
    except (OSError, BadInput) as error:
        raise BadInput(f"{path}: these weights are missing or damaged. Train them again") from error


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
