"""The file in which a recipe travels: an uncompressed ZIP with its weights, its part and their hashes."""

import hashlib
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal
from zipfile import ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import from_json
from safetensors import SafetensorError, deserialize

from pegwise.core.cad import HOLE_FILE, PEG_FILE, PartCad
from pegwise.core.errors import BadInput
from pegwise.core.jobs import SkillName
from pegwise.core.results import TeachReport
from pegwise.core.sensors import Sensors
from pegwise.server.lightings import NewLighting
from pegwise.server.names import Name
from pegwise.server.parts import PartFields
from pegwise.server.recipes import Origin

FORMAT = 1
MAX_BYTES = 100_000_000
MAX_JSON_BYTES = 4_000_000
MANIFEST, WEIGHTS, PHOTO, SUMS = "recipe.json", "recipe.safetensors", "surface.png", "SHA256SUMS"
MESHES = PEG_FILE, HOLE_FILE
_FOREIGN = "This is not a Pegwise recipe file. Make one with Export on a recipe's page."
_NEWER = "A newer Pegwise made this recipe. Upgrade this installation to import it."


class Manifest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    skill: SkillName
    method: str = Field(pattern=r"^[a-z-]{1,40}$")
    part_name: Name
    part: PartFields
    cad: PartCad | None = None
    lighting: NewLighting
    origin: Origin
    report: TeachReport | None


@dataclass(frozen=True)
class RecipeFile:
    manifest: Manifest
    weights: bytes
    photo: bytes | None
    meshes: list[bytes] = field(default_factory=list)  # an imported part's peg and hole

    def card(self) -> dict[str, Any]:
        """From the weights' own header, which is JSON after its length in eight bytes."""
        length = int.from_bytes(self.weights[:8], "little")
        if length > MAX_JSON_BYTES:
            raise ValueError("the header is too long")
        deserialize(self.weights)  # type: ignore[no-untyped-call]
        card = from_json(from_json(self.weights[8 : 8 + length])["__metadata__"]["card"], allow_inf_nan=False)
        if card["format"] != FORMAT:
            raise BadInput(_NEWER)
        if card["skill"] != self.manifest.skill:
            raise ValueError("the weights are for another skill")
        if card["skill"] == "touch":
            Sensors.model_validate(card["sensors"])
        return dict(card)


def _sums(members: dict[str, bytes]) -> bytes:
    return "".join(
        f"{hashlib.sha256(members[name]).hexdigest()}  {name}\n" for name in sorted(members)
    ).encode()


def pack(file: RecipeFile) -> bytes:
    members = {MANIFEST: file.manifest.model_dump_json(indent=1).encode(), WEIGHTS: file.weights}
    members |= {} if file.photo is None else {PHOTO: file.photo}
    members |= dict(zip(MESHES, file.meshes, strict=False))
    with io.BytesIO() as packed:
        with ZipFile(packed, "w") as archive:
            for name, content in (members | {SUMS: _sums(members)}).items():
                archive.writestr(name, content)
        return packed.getvalue()


def _members(path: Path) -> dict[str, bytes]:
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise BadInput(_FOREIGN)
    try:
        with ZipFile(path) as archive:
            entries = archive.infolist()
            if sorted(e.filename for e in entries if e.filename not in (PHOTO, *MESHES)) != sorted(
                [MANIFEST, WEIGHTS, SUMS]
            ):
                raise BadInput(_FOREIGN)
            # Nothing is inflated, so a small file cannot fill the memory.
            if len(entries) > 6 or any(entry.compress_type != ZIP_STORED for entry in entries):
                raise BadInput("This recipe file was unpacked and packed again. Use it as it was exported.")
            return {entry.filename: archive.read(entry) for entry in entries}
    except (BadZipFile, EOFError, OSError, OverflowError, RuntimeError, ValueError) as error:
        raise BadInput("This recipe file is damaged or cut short. Copy or export it again.") from error


def unpack(path: Path) -> RecipeFile:
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"A recipe file has at most {MAX_BYTES // 1_000_000} MB, and this one has more.")
    members = _members(path)
    if members.pop(SUMS) != _sums(members):
        raise BadInput("This recipe file does not match its hashes, so it was changed. Export it again.")
    try:
        if len(members[MANIFEST]) > MAX_JSON_BYTES:
            raise BadInput(_FOREIGN)
        fields = from_json(members[MANIFEST], allow_inf_nan=False)
        if fields["format"] > FORMAT:
            raise BadInput(_NEWER)
        manifest, meshes = Manifest.model_validate(fields), [members[m] for m in MESHES if m in members]
        named = [manifest.cad.peg, manifest.cad.hole] if manifest.cad else []
        if [hashlib.sha256(mesh).hexdigest() for mesh in meshes] != named:
            raise BadInput(_FOREIGN)
        file = RecipeFile(manifest, members[WEIGHTS], members.get(PHOTO), meshes)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:100]
        raise BadInput(f"This recipe file cannot be used. {where}: {first['msg']}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(_FOREIGN) from error
    try:
        file.card()
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise BadInput(
            f"The weights in this file are not those of a {file.manifest.skill} recipe."
        ) from error
    return file
