import io
import json

import pytest
from PIL import Image


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def test_a_phone_photo_is_stored_upright_small_and_without_its_metadata(console):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "PhoneMaker"
    picture = Image.new("RGB", (8000, 6000), "blue")
    picture.paste("red", (0, 0, 4000, 6000))
    photo = console.http.post("/photos", content=encoded(picture, "JPEG", exif=exif)).json()
    assert photo["width"] * 4 == photo["height"] * 3 and photo["height"] <= 2048
    thumbnail = Image.open(io.BytesIO(console.http.get(f"/photos/{photo['id']}/thumbnail").content))
    assert thumbnail.size == (288, 384) and thumbnail.getpixel((144, 20))[0] > 200
    assert b"PhoneMaker" not in next(console.data.glob(f"artifacts/*/{photo['id']}")).read_bytes()
    assert console.post("/parts", name="Photographed", photo_id=photo["id"])["photo_id"] == photo["id"]


@pytest.mark.parametrize("mode", ["RGBA", "L", "P", "LA"])
def test_photos_with_alpha_or_in_grey_are_taken(console, mode):
    answer = console.http.post(
        "/photos", content=encoded(Image.new("RGB", (90, 60), "grey").convert(mode), "PNG")
    )
    assert (answer.status_code, answer.json()["width"]) == (201, 90)


@pytest.mark.parametrize(
    "content", [b"", b"no image", encoded(Image.effect_noise((300, 300), 50), "JPEG")[:9000]]
)
def test_a_file_that_is_no_photo_is_refused_and_not_kept(console, content):
    answer = console.http.post("/photos", content=content)
    assert answer.status_code == 422 and answer.json()["detail"].startswith("The photo: ")
    assert str(console.data) not in answer.text
    assert not list(console.data.glob("artifacts/incoming/*"))


@pytest.mark.parametrize(
    ("body", "field", "words"),
    [
        ({"name": "  "}, "name", "not be empty"),
        ({"name": "two\nlines"}, "name", "one line"),
        ({"name": "\ud800"}, "name", "valid string"),
        ({"spec": {"size_mm": 300}}, "spec.size_mm", "less than or equal to 30"),
        ({"spec": {"size_mm": "10,5"}}, "spec.size_mm", "valid number"),
        ({"spec": {"size_mm": float("nan")}}, "spec.size_mm", "finite"),
        ({"spec": {"shape": "star"}}, "spec.shape", "'hexagon'"),
        ({"spec": {"surface": "/srv/photo.jpg"}}, "spec.surface", "colour such as"),
        ({"spec": {"size": 3}}, "spec.size", "Not a known key"),
        ({"photo_id": "0" * 64}, "photo_id", "Upload it first"),
        ({"photo_id": "../pegwise.db"}, "photo_id", "pattern"),
    ],
)
def test_a_wrong_value_is_named(console, body, field, words):
    content = json.dumps({"name": "Wrong"} | body)
    answer = console.http.post("/parts", content=content, headers={"Content-Type": "application/json"})
    assert answer.status_code == 422
    assert words in answer.json()["fields"][field] and words in answer.json()["detail"]


@pytest.mark.parametrize(("content", "status"), [(b"{", 422), (b"[" * 50_000, 400), (b" " * 70_000, 413)])
def test_a_broken_or_huge_body_is_refused(console, content, status):
    for body in (content, iter([content])):  # with a length, and chunked
        answer = console.http.post("/parts", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code == status and isinstance(answer.json()["detail"], str)


@pytest.mark.parametrize("route", ["/parts", "/lightings"])
def test_names_stay_text_and_are_unique_to_the_eye(console, route):
    for name in ("=1+1", "<b>", "../x", "轴套", "Café bush"):
        assert console.post(route, name=f" {name} ")["name"] == name
    answer = console.http.post(route, json={"name": "CAFE\u0301  Bush"})
    assert answer.status_code == 409 and '"Café bush"' in answer.json()["fields"]["name"]


def test_an_unused_part_or_lighting_can_be_changed_and_deleted(console):
    assert [light["name"] for light in console.get("/lightings")][:2] == ["Overhead", "Low side lamp"]
    part, light = console.post("/parts", name="Draft"), console.post("/lightings", name="Draft")
    console.http.put(
        f"/parts/{part['id']}", json={"name": "Draft", "spec": {"size_mm": 8}}
    ).raise_for_status()
    assert console.get(f"/parts/{part['id']}")["spec"]["size_mm"] == 8
    assert (
        console.http.put(f"/lightings/{light['id']}", json={"name": "Dusk", "ambient": 0.1}).json()["ambient"]
        == 0.1
    )
    for route in (f"/parts/{part['id']}", f"/lightings/{light['id']}"):
        assert [console.http.delete(route).status_code for _ in range(2)] == [204, 404]
    assert console.post("/parts", name="Draft")["id"] > part["id"]
