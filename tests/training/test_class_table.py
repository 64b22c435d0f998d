import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import play, save_rich_pong

from ocperception import ObjectClass, load_bundle, make_env
from ocperception.cli import run_command
from ocperception.games import checked_games
from ocperception.training.classes.editing import edit_classes
from ocperception.training.classes.table import read_table, write_table

PONG = checked_games()["Pong"].spec
FOUND = PONG.schema.class_names
TABLE = "found,name,capacity,hold\nBall,Bälle été,2,1\nPlayer,Paddle,1,0\nEnemy,Paddle,1,0\n"


def read(tmp_path, content):
    (tmp_path / "classes.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(tmp_path / "classes.csv", PONG, FOUND)


@pytest.mark.parametrize(
    "content",
    [
        TABLE,
        TABLE.replace("hold\n", "hold,remarks\n").replace("2,1\n", "2,1,fast\n"),
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace(",", "\t"),
        TABLE.replace(",", ";"),
        unicodedata.normalize("NFD", TABLE).replace("\n", "\r"),
        TABLE.replace(",", " ,\xa0 ").replace("Ball ", "BALL ").replace("found", "Found"),
        "My classes,,,\n,,,\n" + TABLE.replace("Enemy,Paddle,1,0", '\n# The other one\n"enemy", "paddle",1.0') + ",,,",
    ],
)
def test_a_table_reads_as_people_save_it(tmp_path, content):
    spec = read(tmp_path, content)
    assert spec.schema.classes == (ObjectClass("Bälle été", 2, 1), ObjectClass("Paddle", 2, role="player"))
    assert spec.renames == {"Ball": "Bälle été", "Player": "Paddle", "Enemy": "Paddle"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Player,", "Playr,", "line 3: the bundle found no class 'Playr'"),
        ("Enemy,", "ball,", "line 4: Ball has a row already"),
        (",2,1", ",two,1", "line 2: capacity must be a whole number .* 'two'"),
        (",2,1", ',"1,000",1', "line 2: capacity"),
        (",2,1", ",1024,1", "line 3: the number of slots"),
        (",2,1", ",2,1,7", "line 2: too many cells"),
        ("Bälle été,2", "Paddle1,1", "line 4: class and slot names must be distinct"),
        ("Enemy,Paddle,1,0\n", "", "no row for Enemy"),
        ("hold", "holds", "line 1: no column is called 'holds'"),
        ("Paddle,1", "Paddle\0,1", "line 3: .* has a control character"),
        ("found,", "was,", "no header line"),
        ("Paddle", "x" * 100_000, "the limit is 100,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_gets_its_line_and_cause(tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, TABLE.replace(old, new))


def test_the_table_sets_the_playfield_the_features_and_what_is_optional(tmp_path):
    bundle = load_bundle(save_rich_pong(tmp_path / "rich"))
    table = write_table(bundle.spec, FOUND).decode()
    (tmp_path / "same.csv").write_text(table, encoding="utf-8")
    assert read_table(tmp_path / "same.csv", bundle.spec, FOUND) == bundle.spec
    edits = {"size,ignore": "Size,keep", "camera,keep": "camera,ignore", "GaugeA,Height": "GaugeA,Fuel"}
    edits |= {"Enemy,1,0,other,no": "Enemy,1,0,other,Yes", "frames,1": "frames,2"}
    for old, new in edits.items():
        table = table.replace(old, new)
    (tmp_path / "new.csv").write_text(re.sub(r"rows \d+-\d+", "Rows 100 \u2013 193", table), encoding="utf-8")
    edit_classes(tmp_path / "rich", tmp_path / "new.csv")
    env = make_env("Pong", bundle=tmp_path / "rich")
    assert env.schema.class_names == ("Player", "Ball") and env.bundle.spec.optional == (ObjectClass("Enemy"),)
    assert env.bundle.spec.flicker_frames == 2
    assert set(env.schema.chosen_features[5:]) == {"w", "h", "facing", "state", "terrain", "Gauge.Fuel"}
    assert np.concatenate([info["objects"].boxes for _, info in play(env, 100)])[:, 1].min() == 100


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("playfield,rows 90-20", "the playfield must be like"),
        ("playfield,rows 0-210", "from row 0 to row 209"),
        ("frames,8", "the number of frames"),
        ("terrain,walls", "must be keep or ignore"),
        ("camera,keep", "found no class 'camera'"),
    ],
)
def test_a_mistake_in_another_row_gets_its_line_too(tmp_path, row, message):
    with pytest.raises(ValueError, match=f"line 5: .*{message}"):
        read(tmp_path, TABLE + row)


@pytest.mark.parametrize("name", ["Ball→", "€", "Ball²", "球", "Ã©"])
def test_a_name_stays_as_typed(tmp_path, name):
    assert read(tmp_path, TABLE.replace("Bälle été", name)).schema.class_names == (name, "Paddle")


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_is_refused_with_the_fix(tmp_path, encoding, line):
    with pytest.raises(ValueError, match=f"line {line}: this is not UTF-8.*CSV UTF-8"):
        read(tmp_path, TABLE.encode(encoding))


def test_the_copy_of_a_shipped_bundle_names_only_files_that_it_has(tmp_path, capsys):
    run_command(["classes", "Pong", "--out", str(tmp_path)])
    texts = [(tmp_path / name).read_text(encoding="utf-8") for name in ("classes.csv", "MODEL_CARD.md")]
    named = set(re.findall(r"[\w-]+\.(?:html|csv|safetensors|png)", "".join(texts) + capsys.readouterr().out))
    assert named <= {path.name for path in tmp_path.iterdir()}


@given(st.lists(st.sampled_from(["A", 'b, "c"', "É", "ignore"]), min_size=2, max_size=2), st.integers(1, 9))
def test_a_written_table_gives_the_same_classes_again(tmp_path_factory, names, capacity):
    folder = tmp_path_factory.mktemp("table")
    rows = (f"{found};{name};{capacity}" for found, name in zip(FOUND, ["A", *names], strict=True))
    spec = read(folder, "\n".join(["found;name;capacity", *rows]))
    assert read(folder, write_table(spec, FOUND)) == spec


def test_both_twins_follow_an_edit_and_it_can_be_undone(tmp_path):
    with pytest.raises(ValueError, match="shipped bundle"):
        edit_classes("Pong")
    edit_classes("Pong", out=tmp_path)
    original = (tmp_path / "classes.csv").read_text()
    (tmp_path / "classes.csv").write_text("found,name,capacity\nBall,Player,1\nPlayer,Ball,1\nEnemy,Ignore,\n")
    edit_classes(tmp_path)
    pixels, ram = (play(make_env("Pong", source=source, bundle=tmp_path), 40)[-1] for source in ("pixels", "ram"))
    np.testing.assert_allclose(pixels[0], ram[0], atol=0.01)
    objects = pixels[1]["objects"]
    assert objects.labels.tolist() == ["Player", "Ball"] and objects.boxes[1, 0] == 140
    (tmp_path / "classes.csv").write_text("found,name,capacity\nBall,Ball,0\n")
    with pytest.raises(ValueError, match="line 2"):
        edit_classes(tmp_path)
    assert load_bundle(tmp_path).schema.class_names == ("Player", "Ball")
    (tmp_path / "classes.csv").write_text(original)
    assert edit_classes(tmp_path).spec == PONG


def test_an_optional_class_stays_optional(tmp_path):
    edit_classes("MsPacman", out=tmp_path)
    original = (tmp_path / "classes.csv").read_text()
    (tmp_path / "classes.csv").write_text(original.replace("\nPill,Pill", "\nPill,ignore"))
    assert edit_classes(tmp_path).spec.optional == ()
    (tmp_path / "classes.csv").write_text(original)
    assert edit_classes(tmp_path).spec == checked_games()["MsPacman"].spec


def test_a_renamed_class_keeps_its_role_unless_the_table_gives_another(tmp_path):
    spec = read(tmp_path, "found,name,capacity,role\nPlayer,Bat,1,\nBall,Bullet,1,\nEnemy,Rival,1,Shot\n")
    assert [kind.role for kind in spec.schema.classes] == ["player", "other", "shot"]
    with pytest.raises(ValueError, match="line 2: the role of Bat must be one of"):
        read(tmp_path, "found,name,capacity,role\nPlayer,Bat,1,hero\n")
