import pytest

from facerec.errors import InputError
from facerec.sources import iter_samples, load_dataset


@pytest.fixture
def manifest(photos):
    folder = photos("ada/1.png", "Zoë/my 2.png")

    def write(text):
        (folder / "m.csv").write_text(text.replace("FOLDER", str(folder)), encoding="utf-8")
        return folder / "m.csv"

    return write


@pytest.mark.parametrize("text", [
    "path,name\nada/1.png,7\nZoë/my 2.png,8\n",
    "\ufeffStaff, May;;\r\n;;\r\nName ;File Name;\r\n7;ada\\1.png;\r\n;;\r\n8;Zoë\\my 2.png;\r\n",
    "ada/1.png;7\nZoë/my 2.png;8\n",
    "# made by hand\nFOLDER/ada/1.png;7\nFOLDER/Zoë/my 2.png;8\nTotal;2\n",
    "7\tada/1.png\n8\tZoë/my 2.png\n",
    "ada/1.png 7\nZoë/my 2.png 8\n",
    "C:\\Users\\me\\faces\\ada\\1.png;7\nC:\\Users\\me\\faces\\Zoë\\my 2.png;8\n",
    "/old/home/ada/1.png;7\n/old/home/Zoë/my 2.png;8\n",
    "name,label\nADA/1.PNG,7\nzoe\u0308/my 2.png,8\n",
    ",image,label\n0,./ada/1.png,7.0\n1,file://FOLDER/Zo%C3%AB/my%202.png,8.0\n",
    "path,name\nada/1.png,7\npath,name\nZoë/my 2.png,8\n",
    "#,Bild,Person\n1,ada/1.png,7\n2,Zoë/my 2.png,8\n",
])  # fmt: skip
def test_forms_of_one_manifest(manifest, text):
    path = manifest(text)
    samples = load_dataset(path)
    assert [sample.name for sample in samples] == ["7", "8"]
    for sample, file in zip(samples, ["ada/1.png", "Zoë/my 2.png"], strict=True):
        assert sample.image.samefile(path.parent / file)


def test_paths_from_the_working_folder(manifest, monkeypatch):
    folder = manifest("").parent
    monkeypatch.chdir(folder)
    (folder / "Zoë" / "list.txt").write_text("ada/1.png;0\n")
    assert [sample.path for sample in iter_samples("Zoë/list.txt")] == ["ada/1.png"]


def test_a_missing_file_is_never_replaced_by_a_namesake(manifest, photos):
    photos("1.png")
    samples = load_dataset(manifest("D:\\faces\\ada\\1.png;ada\nD:\\faces\\bob\\1.png;bob\n"))
    assert [sample.image.exists() for sample in samples] == [True, False]


def test_other_columns_boxes_and_names_in_two_parts(manifest):
    (sample,) = load_dataset(
        manifest(
            "Last name;First name;Photo;Light;X;Y;Width;Height\nKing;Ada;a.png;left;1;2,0;30;40"
        )
    )
    assert (sample.name, sample.columns, sample.box) == (
        "Ada King",
        {"light": "left"},
        (1, 2, 30, 40),
    )


def test_a_name_on_one_row_names_its_group_unless_rows_disagree(manifest):
    rows = [
        ("", 1),
        ("Ada", 1),
        ("ADA", 1),
        ("Bob", 2),
        ("Cy", 2),
        ("", 2),
        ("", 3),
        ("Di", ""),
        ("", ""),
    ]
    path = manifest(
        "path,x,y,w,h,name,group\n"
        + "".join(f"a.png,0,0,9,9,{name},{group}\n" for name, group in rows)
    )
    names = [sample.name for sample in iter_samples(path)]
    assert names == ["Ada", "Ada", "ADA", "Bob", "Cy", None, None, "Di", None]


@pytest.mark.parametrize(
    "text", ["path\nada/1.png\n", "ada/1.png\n", "id,path,notes\n1,ada/1.png,x"]
)
def test_a_manifest_need_not_name_anyone(manifest, text):
    assert [sample.name for sample in iter_samples(manifest(text))] == [None]
    with pytest.raises(InputError, match="column headed `name`"):
        load_dataset(manifest(text))
    assert load_dataset(manifest(text), r"^(\w+)/")[0].name == "ada"


@pytest.mark.parametrize(("text", "cause"), [
    ("path,name\na.png,King, Ada\n", "line 2: 3 cells for 2 columns"),
    ("a.png,Bob\nb.png,King, Ada\n", "line 2: 3 cells for 2 columns"),
    ("path,name\na.png,Bob\n,Ada\n", "line 3: the row names no image"),
    ("path,x,y,w,h\na.png,1,2,,4\n", "line 2: x, y, width and height"),
    ("path,x,y,w,h\na.png,0.1,0.2,0.5,0.5\n", "in pixels"),
    ("name,age\nAda,36\n", "lists no images"),
    ("path,name\n", "holds no images"),
])  # fmt: skip
def test_refusals_name_the_cause(manifest, text, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(manifest(text))


@pytest.mark.parametrize(("text", "names"), [
    ("Student,Class,Photo\nAda,5B,ada/1.png\nZoë,5B,Zoë/my 2.png\n", ["Ada", "Zoë"]),
    ("Employee ID,Employee,Picture\n1,Ada,ada/1.png\n2,Zoë,Zoë/my 2.png\n", ["Ada", "Zoë"]),
    ("Name,Surname,Photo\nAda,Ng,ada/1.png\nAda,Li,Zoë/my 2.png\n", ["Ada Ng", "Ada Li"]),
    ("Name,Surname,Photo\nAda Ng,Ng,ada/1.png\nLi,Li,Zoë/my 2.png\n", ["Ada Ng", "Li Li"]),
    ("path,name,group\nada/1.png,Ada,staff\nZoë/my 2.png,,staff\n", ["Ada", None]),
])  # fmt: skip
def test_two_people_never_become_one(manifest, text, names):
    assert [sample.name for sample in iter_samples(manifest(text))] == names
