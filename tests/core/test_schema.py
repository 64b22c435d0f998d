import json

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
    ],
)
def test_bad_schemas_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()
