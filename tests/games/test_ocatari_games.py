"""OCAtari's objects as the modules in `games/ocatari` sort and repair them."""

import json
import runpy
from collections import Counter
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from ocperception import Detections, RAMObjectWrapper, load_bundle, make_env
from ocperception.core.schema import SlotSchema
from ocperception.data import Labels, Stacks, collect_dataset
from ocperception.envs.atari.ram_decoder import RamDecoder
from ocperception.evaluation.detection.scoring import evaluate_bundle
from ocperception.evaluation.detection.tables import detection_table
from ocperception.evaluation.rollout.driver import rollout
from ocperception.formats.upgrades.agent import read_agent_manifest
from ocperception.formats.upgrades.bundle import upgrade_bundle
from ocperception.games import OCAtariGame, find_game, lookup, ocatari_games, repairs
from ocperception.games.drawn_rules import AlwaysDrawn
from tests.support import ROOT, needs_ram

SIZE = 210, 160
RIGHT, LEFT, DOWN = 3, 4, 5
DIVERS_BYTE = 62


def play(name, steps, *decoders, action=None):
    """Each step's frame, and what each decoder makes of its RAM."""
    env, rng = gym.make(f"ALE/{name}-v5"), np.random.default_rng(0)
    env.reset(seed=0)
    ale = env.unwrapped.ale
    for decoder in decoders:
        decoder.reset(ale.getRAM())
    for _ in range(steps):
        frame = env.step(rng.integers(env.action_space.n) if action is None else action)[0]
        yield frame, *(decoder.decode(ale.getRAM()) for decoder in decoders)


def of_class(objects, name):
    return objects.boxes[objects.labels == name].astype(int)


@pytest.mark.parametrize(
    ("repair", "boxes", "expected"),
    [
        (repairs.shift("A B", 1, -2, w=3), [(5, 5, 8, 8)], [(6, 3, 3, 8)]),
        (repairs.shift("B", 1), [(5, 5, 8, 8)], [(5, 5, 8, 8)]),
        (repairs.drop("A", where=lambda box: box.x == 5), [(5, 5, 8, 8), (6, 5, 8, 8)], [(6, 5, 8, 8)]),
        (repairs.clip("A", (8, 0, 160, 10)), [(5, 5, 8, 8), (0, 0, 8, 8)], [(8, 5, 5, 5)]),
        (repairs.split("A", 8, 6), [(8, 0, 16, 6)], [(8, 0, 8, 6), (16, 0, 8, 6)]),
        (repairs.wrap("A"), [(9, 0, 8, 6), (157, 9, 3, 6)], [(9, 0, 8, 6), (157, 9, 3, 6), (0, 9, 5, 6)]),
        (
            repairs.join("A", 1),
            [(0, 0, 2, 2), (6, 0, 2, 2), (3, 1, 2, 2), (10, 0, 2, 2)],
            [(0, 0, 8, 3), (10, 0, 2, 2)],
        ),
    ],
)
def test_operations(repair, boxes, expected):
    assert repair([("A", *box) for box in boxes]) == [("A", *box) for box in expected]


@needs_ram
@pytest.mark.parametrize("name", ocatari_games())
def test_every_object_has_a_class_and_a_slot(name):
    game = find_game(name)
    spec = game.describe(SIZE).complete
    room = {kind.name: kind.capacity for kind in spec.schema.classes}
    assert "Player" not in spec.schema.class_names[1:]
    for _, raw in play(name, 100, RamDecoder(game.unrepaired().describe(SIZE))):
        boxes = zip(raw.labels.tolist(), raw.boxes.astype(int).tolist(), strict=True)
        names = [thing[0] for thing in game.repair([(n, x, y, r - x, b - y) for n, (x, y, r, b) in boxes], SIZE)]
        assert all(names.count(own) <= room[own] for own in names)


@needs_ram
def test_breakouts_twin_has_each_brick_that_the_screen_has():
    spec = find_game("Breakout").describe(SIZE)
    for frame, objects, raw in play("Breakout", 250, RamDecoder(spec), RamDecoder(replace(spec, repaired=False))):
        assert abs(len(of_class(objects, "Block")) - frame[60:93:6, 12:152:8].any(axis=2).sum()) <= 2
        assert len(of_class(raw, "Block")) < 20
        assert find_game("Breakout").drawn(frame, objects)[objects.labels == "Player"].all()
    assert len(of_class(objects, "Block")) < 108


@needs_ram
def test_a_twin_follows_its_bundles_classes(monkeypatch):
    game = OCAtariGame(name="Freeway", classes={"Hen": 2}, scenery={"Car": 10}, aliases={"Chicken": "Hen"})
    monkeypatch.setattr(lookup, "_load", lambda *module: game)
    ours = game.describe(SIZE)
    edited = replace(ours, schema=SlotSchema({"Hero": 2}), renames={"Hen": "Hero"})
    specs = game.unrepaired().describe(SIZE), ours, ours.complete, edited
    _, *found = next(play("Freeway", 1, *map(RamDecoder, specs)))
    assert [set(own.labels) for own in found] == [{"Chicken", "Car"}, {"Hen"}, {"Hen", "Car"}, {"Hero"}]
    assert game.ocatari_name("Hen") == "Chicken"


@needs_ram
@pytest.mark.parametrize("name", ocatari_games())
def test_what_was_stored_before_a_game_had_a_module_keeps_ocataris_objects(name, tmp_path):
    fixtures = ROOT / "tests/fixtures/v1"
    bundle, agent = (
        json.loads((fixtures / own).read_bytes()) for own in ("bundle/bundle.json", "agents/ppo/agent.json")
    )
    ours, theirs = (game.describe(SIZE) for game in (find_game(name), find_game(name).unrepaired()))
    for spec in (ours, theirs):
        found = spec.complete.schema.class_names
        upgraded = upgrade_bundle(bundle | {"game": name, "found_classes": found})
        assert upgraded["repaired"] == (set(found) == set(ours.complete.schema.class_names))
        (tmp_path / "agent.json").write_text(json.dumps(agent | {"game": name, "schema": spec.schema.to_dict()}))
        assert read_agent_manifest(tmp_path)["env"]["bundle"] == (None if spec.schema == ours.schema else "none")


@needs_ram
def test_seaquests_twin_has_the_oxygen_and_the_divers_on_board():
    env = make_env("Seaquest", source="ram", include=("OxygenBar", "CollectedDiver"), features=("present", "w"))
    ale, oxygen = env.unwrapped.ale, set()
    env.reset(seed=0)
    for step in range(140):
        ale.setRAM(DIVERS_BYTE, step // 40)
        vector = dict(zip(env.schema.feature_names, env.step(DOWN if step < 45 else 0)[0], strict=True))
        assert sum(vector[f"CollectedDiver{slot}.present"] for slot in range(1, 7)) == ale.getRAM()[DIVERS_BYTE]
        white = (env.frame[172, 49:112] == 214).all(axis=1).sum()
        assert abs(vector["OxygenBar.w"] * SIZE[1] - white) <= 2
        oxygen.add(white)
    assert len(oxygen) > 20 and ale.getRAM()[DIVERS_BYTE] >= 3


@needs_ram
@pytest.mark.parametrize("name", [name for name, game in ocatari_games().items() if game.scenery_and_hud])
def test_no_playfield_clips_scenery_or_hud(name):
    whole, apart = find_game(name).describe(SIZE).complete, find_game(name).scenery_and_hud
    *_, (_, objects, clipped) = play(name, 40, RamDecoder(whole), RamDecoder(replace(whole, playfield=(0, 0, 1, 1))))
    assert clipped == objects[np.isin(objects.labels, apart)]


@needs_ram
def test_both_twins_have_bank_heists_bottom_corridor():
    pixels = make_env("BankHeist")
    ram, seen, true = RAMObjectWrapper(pixels.env), Counter(), Counter()

    def count(step):
        objects = ram.follow(pixels.frame, None if step.number else 0)[1]["objects"]
        for counts, own in ((seen, step.info["objects"]), (true, objects)):
            counts.update(own.labels[own.centers[:, 1] > 166].tolist())

    rollout(pixels, lambda steps: [DOWN if steps[0].number % 24 < 12 else RIGHT], [0], max_steps=300, record=count)
    for name in ("Bank", "Player"):
        assert true[name] > 10 and seen[name] == pytest.approx(true[name], rel=0.15)


@needs_ram
def test_the_check_of_playfields_finds_a_cut_but_not_a_paddle_behind_a_wall():
    explore = runpy.run_path(ROOT / "benchmarks/playfields.py")["explore"]
    pong = load_bundle("Pong").spec
    assert explore(replace(pong, playfield=(0, 60, 160, 194)), 400, 0).needed() == pong.playfield


@needs_ram
def test_asterixs_empty_lanes_are_empty():
    game, enemies = find_game("Asterix"), 0
    for frame, objects in play("Asterix", 250, RamDecoder(game.describe(SIZE))):
        assert game.drawn(frame, objects)[objects.labels != "Player"].all()
        enemies += len(of_class(objects, "Enemy"))
    assert enemies > 100


@needs_ram
def test_jamesbonds_eruption_goes_when_a_diver_takes_its_sprite():
    decoder, ram = RamDecoder(find_game("Jamesbond").describe(SIZE)), np.zeros(128, np.uint8)
    ram[[60, 108]] = 80, 251
    for sprite, shown in ((54, "Eruption"), (48, "Diver"), (54, "Eruption")):
        ram[51] = sprite
        assert {"Eruption", "Diver"} & set(decoder.decode(ram).labels) == {shown}


@needs_ram
def test_labels_are_stored_raw_and_repaired_on_reading(tmp_path):
    collect_dataset("Breakout", tmp_path, {"test": 2}, search_steps=0, progress=False)
    stacks = Stacks(tmp_path, "test")
    assert len(of_class(Labels(stacks, repaired=False)[1, 3].visible, "Block")) < 20
    assert len(of_class(Labels(stacks)[1, 3].visible, "Block")) > 100


def test_contrast_sees_a_sprite_beside_its_own_colour_but_not_a_phantom_at_a_wall():
    frame = np.zeros((*SIZE, 3), np.uint8)
    frame[:, 152:] = frame[100:104, 136:152] = 200
    boxes = [[136, 100, 152, 104], [144, 50, 160, 54]]
    assert find_game("Unknown").drawn(frame, Detections(boxes, ["Paddle"] * 2)).tolist() == [True, False]


@needs_ram
def test_scores_list_scenery_apart_and_follow_the_repairs(tmp_path, monkeypatch):
    """Pong, as if its enemy were scenery and its player's box had to move."""
    moved = repairs.shift("Player", -30)
    game = OCAtariGame(name="Pong", classes={"Player": 1, "Ball": 1}, scenery={"Enemy": 1}, repairs=(moved,))
    game = replace(game, drawn_rules={"Player": AlwaysDrawn()})
    bundle = load_bundle("Pong")
    bundle = replace(bundle, spec=replace(game.describe(SIZE), playfield=bundle.spec.playfield))
    monkeypatch.setattr(lookup, "_load", lambda *module: game)
    collect_dataset("Pong", tmp_path, {"test": 20}, search_steps=0, progress=False)
    report = evaluate_bundle(bundle, Stacks(tmp_path, "test"))
    for scores in (report, report["repainted"]):
        assert (set(scores["class_f_scores"]), set(scores["scenery_f_scores"])) == ({"Player", "Ball"}, {"Enemy"})
    assert report["class_f_scores"]["Player"] == 0
    assert "Enemy (scenery or HUD)" in detection_table(report)
    assert not report["levels"] and not report["later_levels"]["frames"], "This game's levels are unknown"


@needs_ram
@pytest.mark.parametrize(
    ("name", "action", "label", "least"), [("RoadRunner", LEFT, "Seed", 1), ("DemonAttack", None, "EnemyMissile", 3)]
)
def test_objects_that_ocatari_loses_are_drawn_where_we_report_them(name, action, label, least):
    moments = play(name, 300, RamDecoder(find_game(name).describe(SIZE)), action=action)
    assert (
        max(len(of_class(objects[find_game(name).drawn(frame, objects)], label)) for frame, objects in moments) >= least
    )


@needs_ram
def test_krull_keeps_its_player_in_the_web():
    moments = play("Krull", 700, RamDecoder(find_game("Krull").describe(SIZE)))
    names = next(objects.labels.tolist() for _, objects in moments if "Spider" in objects.labels)
    assert sorted(names) == ["Line", "Player", "Spider"]


@needs_ram
@pytest.mark.parametrize(("name", "label", "least"), [("TimePilot", "Enemy_Green", 4), ("VideoPinball", "Flipper", 2)])
def test_decoders_that_ocatari_cannot_use_follow_the_screen(name, label, least):
    game = find_game(name)
    moments = play(name, 200, RamDecoder(game.unrepaired().describe(SIZE)))
    assert max(len(of_class(objects[game.drawn(frame, objects)], label)) for frame, objects in moments) >= least


@needs_ram
def test_ventures_room_of_walls_has_all_four():
    decoder, ram = RamDecoder(find_game("Venture").describe(SIZE)), np.zeros(128, np.uint8)
    ram[90], ram[79:85], ram[20:26] = 3, range(20, 140, 20), 40  # The room, and its sprites' columns and rows.
    decoder.reset(ram)
    assert of_class(decoder.decode(ram), "Wall")[:, 0].tolist() == [40, 60, 100, 120]
