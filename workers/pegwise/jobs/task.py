"""What the code for a kind of job is given."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from pegwise.core.cad import HOLE_FILE, PEG_FILE
from pegwise.core.errors import PegwiseError
from pegwise.core.protocol import Assignment, NewFile
from pegwise.core.scene import Scene
from pegwise.jobs.client import ServerClient
from pegwise.jobs.outbox import Outbox
from pegwise.jobs.reporter import Reporter


class JobFailed(PegwiseError):
    """The job ended in good order without doing what was asked. The cell need not be halted."""


@dataclass(frozen=True)
class Task:
    assignment: Assignment
    folder: Path
    """The job's own, kept across attempts and removed at its end."""
    client: ServerClient
    outbox: Outbox
    reporter: Reporter

    def fetch_scene(self) -> Scene:
        """The job's part and lighting, with the part's photo and meshes on this disk."""
        scene = self.assignment.scene
        assert scene is not None
        found = {}
        if self.assignment.photo is not None:
            found["surface"] = str(self.client.download(self.assignment.photo, self.folder / "photo"))
        if (cad := self.assignment.cad) is not None:
            found["peg_mesh"] = str(self.client.download(cad.peg, self.folder / PEG_FILE))
            found["hole_mesh"] = str(self.client.download(cad.hole, self.folder / HOLE_FILE))
            found["mesh_unit"] = "mm"
        return scene.model_copy(update={"part": scene.part.model_copy(update=found)})

    def fetch_weights(self) -> Path | None:
        """The folder of a train job's weights, or None for the shipped ones."""
        for name, sha256 in self.assignment.weights.items():
            self.client.download(sha256, self.folder / "weights" / name)
        return self.folder / "weights" if self.assignment.weights else None

    def fetch_recipe(self) -> bytes:
        assert self.assignment.recipe is not None
        return self.client.download(self.assignment.recipe, self.folder / "recipe").read_bytes()

    def hand_in(self, what: str, body: BaseModel) -> None:
        self.outbox.post(f"/jobs/{self.assignment.job_id}/{what}", body)

    def hand_in_file(self, path: Path) -> None:
        self.hand_in("files", NewFile(name=path.name, sha256=self.outbox.upload(path)))
