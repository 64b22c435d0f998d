import numpy as np
import pytest

from ocperception.core.settings import with_values
from ocperception.training import TrainSettings


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"steps": 0}, "^steps should be greater than or equal to 1; got 0.$"),
        ({"repainted": float("nan")}, "^repainted should be"),
        ({"scheme": "mok"}, "'base', 'motion' or 'moc'; got 'mok'"),
        ({"stepz": 3}, "TrainSettings has no setting 'stepz'"),
        ({"moc": {"beta": -1}}, "beta should be greater"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(ValueError, match=message):
        TrainSettings(**values)


def test_values_change_only_what_they_name_and_become_plain():
    settings = with_values(TrainSettings(), {"steps": np.int64(7), "elbo": {"temperature": 2}})
    assert type(settings.steps) is int and (settings.elbo.temperature, settings.elbo.every) == (2, 6)
