"""The API gives the commands' answers, and JSON errors."""

import io
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from gallery.support import OUTSIDERS, images, scene, sql
from PIL import Image
from pydantic import TypeAdapter
from server.support import client_of, encoded

from facerec import Gallery
from facerec.collection import IndexInfo
from facerec.errors import ModelError
from facerec.server import jobs, replies

PARTY = encoded(scene(*images("Ada", 5), *images("s12", 1)))
BLANK = encoded(Image.new("RGB", (300, 200)))


def photo(person, number):
    return images(person, number)[0].read_bytes()


def described(response, model):
    """The reply's content, which must be what the OpenAPI description says."""
    assert response.status_code == 200, response.text
    TypeAdapter(model).validate_json(response.content)
    return response.json()


def finished(client, path, **query):
    while (response := client.get(path, params=query)).status_code == 202:
        replies.Working.model_validate(response.json())
    return response


def without_path(rows):
    return [{key: value for key, value in row.items() if key != "path"} for row in rows]


@pytest.fixture
def party(tmp_path):
    (tmp_path / "party.png").write_bytes(PARTY)
    return tmp_path / "party.png"


@pytest.mark.parametrize("options", [{}, {"top": 1, "far": 0.2}, {"threshold": 0.99}])
def test_identify_gives_the_commands_rows(client, facerec, path, party, options):
    flags = [word for key, value in options.items() for word in (f"--{key}", value)]
    rows = without_path(facerec("identify", path, party, "--json", *flags).rows)
    response = client.post("identify", params=options, content=PARTY)
    assert len(rows) == 2
    assert described(response, replies.Identified) == {"faces": rows}


def test_detect_gives_the_commands_rows(client, facerec, party):
    rows = without_path(facerec("detect", party, "--json").rows)
    assert described(client.post("detect", content=PARTY), replies.Detected) == {"faces": rows}


@pytest.mark.parametrize(("person", "status"), [("Ada", "match"), ("s12", "unknown")])
def test_verify_gives_the_commands_row(client, facerec, path, person, status):
    [image] = images(person, 5)
    rows = facerec("verify", image, "--gallery", path, "--name", "ADA", "--json").rows
    row = described(client.post("verify?name=ADA", content=image.read_bytes()), replies.Verdict)
    assert ([row], row["status"]) == (without_path(rows), status)


def test_a_photo_without_a_face_is_a_result(client):
    for route in ("identify", "detect"):
        assert client.post(route, content=BLANK).json() == {"faces": []}
    row = described(client.post("verify?name=Ada", content=BLANK), replies.Verdict)
    assert (row["status"], row["same"], row["reason"]) == ("no_face", False, "no face found")


def test_lists_are_the_commands_and_follow_its_changes(client, facerec, path):
    before = described(client.get("status"), replies.Status)["revision"]
    assert client.post("identify", content=photo("Ada", 5)).json()["faces"][0]["name"] == "Ada"
    assert client.get("status").json()["revision"] == before
    facerec("rename", path, "Ada", "AC/DC & 100%")
    facerec("move", path, "--face", 1, "Zoë")
    assert client.get("status").json()["revision"] != before
    [face] = client.post("identify", content=photo("Ada", 2)).json()["faces"]
    assert face["name"] == "AC/DC & 100%"
    people = described(client.get("people"), list[replies.Person])
    assert people == facerec("list", path, "--json").rows
    faces = client.get("faces", params={"name": face["name"]})
    listed = facerec("list", path, face["name"], "--json").rows
    assert described(faces, list[replies.EnrolledFace]) == listed
    findings = described(finished(client, "check"), list[replies.Finding])
    assert findings == facerec("check", path, "--json").rows
    assert [row["face"] for row in findings] == [1]


def test_an_image_is_any_body_or_any_multipart_file_and_never_reaches_the_disk(client, monkeypatch):
    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", pytest.fail)
    large = PARTY + bytes(3_000_000)
    ways = [
        {"content": large, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": iter([large[:9], large[9:]])},
        {"files": {"file": large}},
        {"files": {"image": ("party.txt", large, "text/plain")}},
    ]
    expected = client.post("identify", content=PARTY).json()
    assert [client.post("identify", **way).json() for way in ways] == [expected] * len(ways)


def test_enrolment_tells_what_became_of_each_file(client, gallery):
    files = {"C:\\me\\1.png": photo("s12", 1), "blank.png": BLANK, "ada.png": photo("Ada", 1)}
    response = client.post("enroll?name=s12", files=[("image", file) for file in files.items()])
    row = described(response, replies.Enrolled)
    assert (row["added"], [each["file"] for each in row["skipped"]]) == (1, [*files][1:])
    assert "already enrolled as 'Ada'" in row["skipped"][1]["reason"]
    assert "move=true" in row["skipped"][1]["reason"]
    assert [face.path for face in gallery.faces("s12")] == ["1.png"]
    again = client.post("enroll?name=S12", content=photo("s12", 1)).json()
    assert again == {"name": "s12", "added": 0, "unchanged": 1, "skipped": []}
    moved = client.post("enroll?name=s12&move=true", content=photo("Ada", 1))
    assert described(moved, replies.Enrolled)["moved"] == 1


def test_a_box_says_which_face_to_enrol(client):
    assert "2 faces" in client.post("enroll?name=s12", content=PARTY).json()["error"]
    faces = client.post("identify", content=PARTY).json()["faces"]
    [box] = [face["box"] for face in faces if face["name"] is None]
    client.post("enroll", params={"name": "s12", "box": ",".join(map(str, box))}, content=PARTY)
    faces = client.post("identify", content=PARTY).json()["faces"]
    assert {face["name"] for face in faces} == {"Ada", "s12"}


def test_corrections(client, gallery):
    steps = [
        ("rename?name=ada&to=s5", replies.Renamed, {"name": "s5"}),
        ("move?face=1&face=2&name=half", replies.Moved, {"moved": 2}),
        ("merge?name=half&into=s5", replies.Moved, {"moved": 2}),
        ("remove?name=s5&face=3", replies.Removed, {"removed": 1}),
        ("rename?name=Zoë&to=s5&merge=true", replies.Renamed, {"name": "s5"}),
        ("remove?name=李雷", replies.Removed, {"removed": 4}),
    ]
    for address, model, expected in steps:
        assert described(client.post(address), model) == expected
    assert gallery.people() == {"s5": 7}
    assert client.get("faces/3/picture").status_code == 404
    assert Image.open(io.BytesIO(client.get("faces/1/picture").content)).format == "JPEG"


def test_a_preview_is_upright_and_has_no_metadata(client):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = encoded(Image.new("RGB", (400, 200)), "JPEG", exif=exif)
    response = client.post("preview?size=100", content=turned)
    shown = Image.open(io.BytesIO(response.content))
    assert (response.headers["Photo-Size"], shown.size) == ("200x400", (50, 100))
    assert not shown.getexif()


def test_the_gallery_may_be_missing_at_the_start(tmp_path):
    with client_of(Gallery(tmp_path / "new.facerec")) as client:
        for route in ("people", "faces", "check"):
            assert finished(client, route).json() == []
        faces = described(client.post("identify", content=PARTY), replies.Identified)["faces"]
        assert [(face["status"], face["score"]) for face in faces] == [("unknown", None)] * 2
        assert client.post("verify?name=Ada", content=PARTY).status_code == 404
        refused = client.post("remove?name=Ada")
        assert (refused.status_code, refused.json()) == (404, {"error": "there is no gallery"})
        assert list(tmp_path.iterdir()) == []
        client.post("enroll?name=Ada", content=photo("Ada", 5))
        assert client.get("people").json() == [{"name": "Ada", "faces": 1}]


_TRUNCATED = {"content": PARTY[:2000]}
_NO_BOUNDARY = {"content": PARTY, "headers": {"Content-Type": "multipart/form-data"}}
_FAILURES = [
    ("POST identify", {}, 400, "send an image"),
    ("POST identify", {"content": b"photo.jpg"}, 422, "^not an image"),
    ("POST identify", _TRUNCATED, 422, "^truncated"),
    ("POST identify", {"content": b"P5 60000 60000 255 "}, 413, "too large"),
    ("POST identify", {"files": [("a", PARTY), ("b", PARTY)]}, 400, "one image, not 2"),
    ("POST identify", {"files": {"a": PARTY}, "data": {"far": "0.1"}}, 400, "go in the query"),
    ("POST identify", _NO_BOUNDARY, 400, "boundary"),
    ("POST identify?top=0", {"content": PARTY}, 400, "top"),
    ("POST identify?far=2", {"content": PARTY}, 400, "2"),
    ("POST identify?threshold=nan", {"content": PARTY}, 400, "finite"),
    ("POST identify?far=0.1&threshold=0.5", {"content": PARTY}, 400, "not both"),
    ("POST verify?name=Adda", {"content": PARTY}, 404, "did you mean 'Ada'"),
    ("POST enroll", {"content": PARTY}, 400, "^name"),
    ("POST enroll?name=+", {"content": PARTY}, 400, "cannot be empty"),
    ("POST enroll?name=Zo%EB", {"content": PARTY}, 400, "UTF-8"),
    ("POST enroll?name=a%00", {"content": PARTY}, 400, "control character"),
    ("POST enroll?name=s12", {"content": BLANK}, 422, "^no face found$"),
    ("POST enroll?name=s12", _TRUNCATED, 422, "^truncated"),
    ("POST enroll?name=s12&box=1,2", {"content": PARTY}, 400, "^box"),
    ("POST enroll?name=s12&box=0,0,0,0", {"content": PARTY}, 422, "no face found in the box"),
    ("POST rename?name=Ada&to=Zoë", {}, 409, "enrolled in the gallery;.*merge=true"),
    ("POST merge?name=Ada&into=s12", {}, 404, "nobody called"),
    (f"POST move?face={10**30}&name=Ada", {}, 404, "^the gallery has no face"),
    ("POST remove?name=Ada&faces=1", {}, 400, "no parameter 'faces'"),
    ("POST remove?name=Ada&face=", {}, 400, "^face"),
    ("POST remove?name=Ada", {"json": {"face": 1}}, 400, "go in the query"),
    ("POST remove?name=Ada&name=Zoë", {}, 400, "more than once"),
    ("GET remove?name=Ada", {}, 405, "Not Allowed"),
    ("GET nothing", {}, 404, "Not Found"),
    ("GET collection/groups", {}, 404, "--index"),
]


def test_failures_say_why_and_change_nothing(client, gallery, tmp_path):
    before = gallery.revision()
    for line, body, status, reason in _FAILURES:
        response = client.request(*line.split(), **body)
        error = replies.Failure.model_validate_json(response.content).error
        assert response.status_code == status, (line, error)
        assert re.search(reason, error), (line, error)
        assert str(tmp_path) not in error
    assert gallery.revision() == before


def test_the_servers_own_faults_name_no_path(gallery, path, monkeypatch):
    def error_of(response):
        assert response.status_code == 500
        return response.json()["error"]

    with client_of(gallery, raise_server_exceptions=False) as client:
        sql(path, "UPDATE people SET checksum = 0")
        assert error_of(client.get("people")).startswith("the gallery is damaged")
        for fault in (ModelError(f"cannot run {path.parent}/a b.onnx"), OSError(str(path))):

            def fail(fault=fault):
                raise fault

            monkeypatch.setattr(gallery, "people", fail)
            assert "/" not in error_of(client.get("people"))


def test_the_description_covers_every_route_and_needs_no_internet(client):
    description = client.get("http://localhost/openapi.json").json()
    assert description["security"] == [{"token": []}]
    bodies = description["paths"]["/api/identify"]["post"]["requestBody"]["content"]
    assert set(bodies) == {"application/octet-stream", "multipart/form-data"}
    manual = (images("Ada", 1)[0].parents[3] / "docs" / "server.md").read_text(encoding="utf-8")
    for address, methods in description["paths"].items():
        for method in methods:
            assert re.search(rf"`{method.upper()} {re.escape(address)}[`?]", manual), address
    assert client.get("http://localhost/docs").status_code == 404


def test_nothing_is_lost_while_others_enrol_and_remove(client, gallery):
    def identify(_):
        return client.post("identify", content=photo("Ada", 5)).json()["faces"][0]["name"] == "Ada"

    def come_and_go(person):
        steps = [client.post(f"enroll?name={person}", content=photo(person, n)) for n in (1, 2)]
        if person in OUTSIDERS[::2]:
            steps.append(client.post(f"remove?name={person}"))
        return all(step.status_code == 200 for step in steps)

    before = gallery.people()
    with ThreadPoolExecutor(4) as writers, ThreadPoolExecutor(4) as readers:
        changed, named = writers.map(come_and_go, OUTSIDERS), readers.map(identify, range(24))
        assert all(changed)
        assert all(named)
    assert gallery.people() == before | dict.fromkeys(OUTSIDERS[1::2], 2)


def test_photos_that_wait_together_each_get_their_own_answer(client):
    def answer(case):
        response = client.post(f"identify?top={case[0]}", content=case[1])
        faces = response.json().get("faces", [])
        return response.status_code, [(f["name"], f["box"], len(f["candidates"])) for f in faces]

    contents = [PARTY, BLANK, PARTY[:2000], photo("Zoë", 5), b"P5 60000 60000 255 "]
    cases = [(top, content) for content in contents for top in (1, 2, 0)]
    with ThreadPoolExecutor(len(cases)) as clients:
        assert list(clients.map(answer, cases)) == list(map(answer, cases))


def test_long_work_tells_its_progress_and_is_not_taken_for_a_later_gallerys(
    client, gallery, monkeypatch
):
    check, at_second, may_end, runs = gallery.check, Event(), Event(), []

    def slow_check(progress):
        runs.append(gallery.revision())
        findings = check()
        for step in progress(range(3), desc="Comparing", total=3, unit="face"):
            if step == 1:
                at_second.set()
                may_end.wait(30)
        return findings

    monkeypatch.setattr(gallery, "check", slow_check)
    monkeypatch.setattr(jobs, "WAIT_SECONDS", 0.01)
    assert client.get("check").status_code == 202
    assert at_second.wait(30)
    assert client.get("check").json() == {"doing": "Comparing", "done": 1, "total": 3}
    gallery.move(1, "Zoë")
    may_end.set()
    assert [row["face"] for row in finished(client, "check").json()] == [1]
    assert len(runs) == 2


def test_a_collection_is_named_and_searched(gallery, index, facerec, path, tmp_path):
    with client_of(gallery, index) as client:
        assert described(client.get("collection"), IndexInfo)["faces"] == 12
        groups = described(finished(client, "collection/groups"), list[replies.Group])
        assert [group["faces"] for group in groups] == index.groups(gallery)
        first, second, *others = largest = groups[0]["faces"]
        assert client.get(f"collection/faces/{first}/picture").content == index.thumbnail(first)
        whole = client.get(f"collection/faces/{first}/photo?size=100")
        assert Image.open(io.BytesIO(whole.content)).size == (100, 90)

        # Whatever now stands in a photo's place is not the indexed photo, and is not served.
        replaced = index.photo(second)
        replaced.write_bytes(BLANK)
        assert client.get(f"collection/faces/{second}/photo").status_code == 404
        assert client.get(f"collection/faces/{10**30}/photo").status_code == 404
        response = client.post("collection/enroll", params={"name": "s12", "face": largest})
        row = described(response, replies.Enrolled)
        assert row["added"] == 1 + len(others)
        assert [each["file"] for each in row["skipped"]] == [replaced.name]
        assert str(tmp_path) not in response.text

        left = finished(client, "collection/groups").json()
        assert left
        assert not {face for group in left for face in group["faces"]} & set(largest)
        found = described(client.get("collection/find?name=s12"), list[replies.FoundFace])
        assert {row.pop("face") for row in found} >= {first, *others}
        assert found == facerec("find", index.path, "--gallery", path, "--name=s12", "--json").rows
