"""What the server does with an import's results."""

import pytest

from pegwise.core.cad import CadFigures, ImportReport, MeshChoice
from tests.server import test_hand_in
from tests.server.records import _finish, _send, add_part, teach, upload
from tests.server.test_recipes import bring, export

offline, plant = test_hand_in.offline, test_hand_in.plant

FIGURES = CadFigures(
    size_mm=45, clearance_mm=0.25, floor_mm=8, depth_mm=7.2, lead_in_mm=0, pieces=9, outline_mm=[]
)


def imported(plant, peg=b"peg"):
    file = plant.client.post("/api/cad-files", content=b"as drawn").json()
    request = {"kind": "import", "files": [{"id": file["id"], "name": "../轴.step"}]}
    job = plant.client.post("/api/jobs", json=request).raise_for_status().json()
    _send(plant, job, "claim", None)
    bodies = {"peg_bodies": [], "hole_bodies": [], "triangles": 1, "unit_stated": True, "holes": []}
    report = ImportReport(**bodies, choice=MeshChoice(), refusal=None, figures=FIGURES).model_dump_json()
    for name, content in {"peg.stl": peg, "hole.stl": b"hole", "import.json": report.encode()}.items():
        _send(plant, job, "files", {"name": name, "sha256": upload(plant, content)})
    early = plant.client.post("/api/parts", json={"name": "Early", "import_job_id": job["id"]})
    assert early.status_code == 422
    _finish(plant, job, [])
    return job["id"]


def test_a_part_takes_its_figures_from_the_import_and_keeps_its_meshes(plant):
    part_id = add_part(plant, "Plug", import_job_id=imported(plant), spec={"clearance_mm": 3})
    part = plant.get(f"/parts/{part_id}")
    assert (part["spec"]["clearance_mm"], part["spec"]["depth_mm"]) == (0.25, 7.2)
    assert part["cad"]["sources"] == ["../轴.step"]
    too_deep = plant.client.put(f"/api/parts/{part_id}", json={"name": "Plug", "spec": {"depth_mm": 9}})
    assert "stops at 8 mm" in too_deep.json()["fields"]["spec.depth_mm"]
    renamed = plant.client.put(f"/api/parts/{part_id}", json={"name": "Plug 2", "spec": part["spec"]})
    assert renamed.json()["cad"] == part["cad"]


def test_a_recipe_travels_with_its_meshes(plant):
    file = export(plant, teach(plant, part_id=add_part(plant, "Plug", import_job_id=imported(plant))))
    add_part(plant, "Other plug", import_job_id=imported(plant, peg=b"another"))
    assert "differs" in bring(plant, file, part_name="Other plug").json()["detail"]
    part_id = bring(plant, file, part_name="Copy").json()["part_id"]
    assert plant.client.get(f"/api/parts/{part_id}/meshes/peg").content == b"peg"


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/api/parts", {"name": "Sly", "spec": {"peg_mesh": "peg.stl", "hole_mesh": "hole.stl"}}),
        ("/api/jobs", {"kind": "import", "files": [{"id": "0" * 64, "name": "never uploaded.stl"}]}),
    ],
)
def test_a_request_can_name_only_files_that_were_uploaded(plant, route, body):
    assert plant.client.post(route, json=body).status_code == 422
