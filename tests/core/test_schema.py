import json
import pickle
from dataclasses import replace

import pytest

from ocperception import ObjectClass, SlotSchema
from ocperception.games import checked_games


def test_the_default_pong_vector_is_fixed():
    schema = checked_games()["Pong"].spec.schema
    assert schema.feature_names == tuple(
        f"{slot}.{feature}" for slot in ("Player", "Ball", "Enemy") for feature in ("present", "x", "y", "dx", "dy")
    )
    assert [bound[:5].tolist() for bound in schema.bounds()] == [[0, -1, -1, -5, -5], [1, 1, 1, 5, 5]]


@pytest.mark.parametrize("game", checked_games())
def test_survives_json(game):
    schema = checked_games()[game].spec.schema
    assert SlotSchema.from_dict(json.loads(json.dumps(schema.to_dict()))) == schema


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: SlotSchema({}), "classes must be"),
        (lambda: SlotSchema(["Ball"]), "classes must be"),
        (lambda: SlotSchema({"Ball": 0}), "capacity of Ball"),
        (lambda: SlotSchema({"Ball": 10**9}), "capacity of Ball"),
        (lambda: SlotSchema({"Alien": 2, "Alien1": 1}), "rename Alien1"),
        (lambda: SlotSchema([ObjectClass("A"), ObjectClass("A")]), "rename A"),
        (lambda: SlotSchema({"Ball": 1}, features=("x", "speed")), "features must be"),
        (lambda: SlotSchema({"Ball": 1}, features="xy"), "features must be"),
        (lambda: SlotSchema({"Ball": 1}, features=("x", "Gauge.")), "features must be"),
        (lambda: SlotSchema({"Ball": 1}, features=("x", "camera", "camera")), "features must be"),
        (lambda: SlotSchema({"Camera": 1}, features=("dx", "camera")), "rename the class Camera"),
    ],
)
def test_bad_schemas_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_the_player_is_known_by_its_role():
    frog = replace(ObjectClass("Player"), name="Frog")
    assert SlotSchema([ObjectClass("Car", 3), frog]).player_slot == 3
    assert SlotSchema([replace(ObjectClass("Car"), name="Player")]).player_slot is None
    assert SlotSchema({"Player": 2}).player_slot is None


def test_a_comparison_may_leave_out_names_and_order_but_never_roles():
    schema = SlotSchema({"Player": 1, "Car": 2})
    renamed = schema.with_classes(replace(kind, name=kind.name.upper()) for kind in schema.classes)
    assert schema.differences(renamed) and not schema.differences(renamed, names=False)
    assert schema.differences(SlotSchema({"Frog": 1, "Car": 2}), names=False)
    by_arrival = schema.with_slot_order("arrival")
    assert schema.differences(by_arrival) == ["slot_order: expected position, got arrival"]
    assert not schema.differences(by_arrival, slot_order=False)


def test_a_schema_from_before_roles_and_orders_means_what_it_meant():
    schema = SlotSchema({"Player": 1, "Bullet": 2}, features=("x", "scenery"))
    old = pickle.loads(pickle.dumps(schema))
    assert old == schema == SlotSchema.from_dict(schema.to_dict())
    del vars(old)["slot_order"], vars(old)["frame_features"]
    vars(old)["scenery"] = True
    for kind in old.classes:
        del vars(kind)["role"]
    stored = {"classes": [vars(kind) for kind in old.classes], "frame_size": [210, 160], "features": ["x", "scenery"]}
    assert pickle.loads(pickle.dumps(old)) == SlotSchema.from_dict(stored) == schema.with_slot_order("arrival")


def test_entries_of_the_whole_frame_follow_the_slots_in_a_fixed_order():
    schema = SlotSchema({"Player": 1}, features=("scenery", "terrain", "facing", "camera", "Gauge.Fuel", "state"))
    assert schema.chosen_features == ("facing", "state", "Gauge.Fuel", "camera", "terrain", "scenery")
    first = ("Player.facing", "Player.state", "Gauge.Fuel", "Camera.dx", "Camera.dy", "Terrain.left")
    assert schema.feature_names[:6] == first and schema.feature_names[2:] == schema.reading_names
    assert schema.reading_names[7] == "Terrain.up2_left2" and len(schema.reading_names) == 1 + 2 + 29 + 147
    assert [bound[:6].tolist() for bound in schema.bounds()] == [[-1, 0, 0, -5, -5, 0], [1, 3, 1, 5, 5, 1]]
    assert pickle.loads(pickle.dumps(schema)) == schema == SlotSchema.from_dict(schema.to_dict())
