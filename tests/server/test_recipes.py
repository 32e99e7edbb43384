"""Rollback, lineage, and recipes that travel."""

import io
import json
import pickle
import random
import zipfile
from contextlib import suppress
from dataclasses import replace

import pytest
from PIL import Image

from pegwise.core.errors import BadInput
from pegwise.server.recipes_file import MANIFEST, SUMS, WEIGHTS, _sums, pack, unpack
from tests.server import test_hand_in
from tests.server.records import add_part, run, teach, trial, weights

offline, plant = test_hand_in.offline, test_hand_in.plant


def use(plant, recipe_id):
    return plant.client.post(f"/api/recipes/{recipe_id}/use")


def export(plant, recipe_id):
    return plant.client.get(f"/api/recipes/{recipe_id}/export").raise_for_status().content


def bring(plant, content, **to):
    return plant.client.post("/api/recipe-imports", content=content, params=to)


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_rollback_holds_for_the_next_run_and_is_remembered(plant):
    first, second, failed = teach(plant), teach(plant), teach(plant, [trial("blocked")])
    assert (
        use(plant, failed).status_code == plant.client.get(f"/api/recipes/{failed}/export").status_code == 409
    )
    assert [use(plant, first).json()["in_use"] for _ in range(2)] == [True, True]
    assert plant.get(f"/trials/{run(plant, [trial()])[0]}")["recipe_id"] == first
    shown = plant.get(f"/recipes/{second}")
    assert [(move["version"], move["by"]) for move in shown["moves"]] == [(1, "Owner"), (2, None), (1, None)]
    assert ([r["id"] for r in shown["ancestors"]], [r["id"] for r in shown["children"]]) == (
        [first],
        [failed],
    )


def test_a_recipe_travels_with_its_part_and_no_real_cell_runs_it_unproven(plant):
    Image.new("RGB", (300, 200), "red").save(photo := io.BytesIO(), "PNG")
    photo_id = plant.client.post("/api/photos", content=photo.getvalue()).json()["id"]
    source = teach(
        plant, part_id=add_part(plant, "../轴", spec={"size_mm": 8}, photo_id=photo_id), lighting_id=3
    )
    file = export(plant, source)
    assert "differs" in bring(plant, file, part_name="bush").json()["detail"]
    assert "differs" in bring(plant, file, part_name="Copy", lighting_name="Dim").json()["detail"]
    assert len(plant.get("/parts")) == 2

    copy, again = (bring(plant, file, part_name="Copy", lighting_name="New").json() for _ in range(2))
    assert copy == again and (copy["status"], copy["in_use"]) == ("proven", False)
    part = plant.get(f"/parts/{copy['part_id']}")
    assert (part["spec"]["size_mm"], part["photo_id"], plant.get("/lightings")[-1]["azimuth_deg"]) == (
        8,
        photo_id,
        180,
    )
    assert len({plant.client.get(f"/api/recipes/{key}/file").content for key in (source, copy["id"])}) == 1
    assert use(plant, copy["id"]).json()["origin"]["recipe_id"] == source

    real = bring(plant, file, cell_id="real").json()
    place = {"cell": "real", "part_id": real["part_id"], "lighting_id": 3}
    assert real["status"] == "imported"
    assert use(plant, real["id"]).status_code == plant.ask("run", **place).status_code == 409
    proven = teach(plant, **place)
    assert plant.get(f"/recipes/{proven}")["parent_id"] == real["id"]
    assert plant.get(f"/recipes/{teach(plant, **place)}")["parent_id"] == proven
    for cell_id in ("sim", "real"):
        assert (
            bring(plant, export(plant, proven), cell_id=cell_id, part_name="Other").json()["status"]
            == "imported"
        )


def test_an_imported_recipe_goes_into_use_by_passing_a_proof(plant):
    source = teach(plant, skill="touch", arms=1)
    imported = bring(plant, export(plant, source), cell_id="real").json()["id"]
    proof = {"cell": "real", "skill": "touch", "prove_again": True, "recipe_id": imported}
    for wrong in ({"recipe_id": source}, {"arms": 2}, {"prove_again": False}):
        assert plant.ask("teach", **proof | wrong).status_code == 422
    teach(plant, [trial("not_found")], **proof)
    assert plant.ask("run", cell="real", skill="touch").status_code == 409
    shown = plant.get(f"/recipes/{teach(plant, **proof)}")
    assert (shown["in_use"], shown["parent_id"], shown["version"]) == (True, imported, 3)


def test_a_damaged_or_foreign_file_is_refused_with_its_reason(plant, tmp_path):
    file = export(plant, teach(plant))
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    (path := tmp_path / "recipe").write_bytes(file)
    whole, manifest = unpack(path), json.loads(members[MANIFEST])

    def told(fields):
        changed = {WEIGHTS: members[WEIGHTS], MANIFEST: json.dumps(fields).encode()}
        return zipped(changed | {SUMS: _sums(changed)})

    for content, reason in (
        (b"", "not a Pegwise recipe"),
        (members[WEIGHTS], "not a Pegwise recipe"),
        (zipped({"../x": b"", **members}), "not a Pegwise recipe"),
        (told([]), "not a Pegwise recipe"),
        (file[:-100], "cut short"),
        (file[:9000] + bytes([file[9000] ^ 1]) + file[9001:], "damaged"),
        (zipped(members, zipfile.ZIP_DEFLATED), "packed again"),
        (zipped(members | {WEIGHTS: weights()}), "hashes"),
        (told(manifest | {"format": 2}), "newer Pegwise"),
        (told(manifest | {"part": {"surface": "photo.png"}}), "part.surface"),
        (pack(replace(whole, weights=weights(format=2))), "newer Pegwise"),
        (pack(replace(whole, weights=weights("touch"))), "not those of a seam recipe"),
        (pack(replace(whole, weights=pickle.dumps({}))), "not those of a seam recipe"),
        (pack(replace(whole, photo=b"no picture")), "photo"),
    ):
        answer = bring(plant, content, part_name="Copy")
        assert (answer.status_code, reason in answer.json()["detail"]) == (422, True), answer.text
    assert (len(plant.get("/recipes")), len(plant.get("/parts"))) == (1, 1)

    draw = random.Random(0)
    for _ in range(400):  # in the ZIP's own records, which no hash covers
        damaged = bytearray(file)
        damaged[draw.randrange(-250, 45)] = draw.randrange(256)
        path.write_bytes(damaged)
        with suppress(BadInput):
            assert unpack(path) == whole
    with path.open("wb") as large:
        large.truncate(100_000_001)
    with pytest.raises(BadInput, match="100 MB"):
        unpack(path)
