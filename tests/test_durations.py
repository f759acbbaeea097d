import pytest
from hypothesis import given
from hypothesis import strategies as st

from zero.errors import UsageError
from zero.runtime.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    {"90s": 90, "10m": 600, "1h30m": 5400, "1.5h": 5400, "2d": 172800, " 1H 30 min ": 5400, ".5m": 30}.items(),
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "10", "m", "-5m", "0s", "1h30", "5us", "1,5h", "1e3s", "nan", "9" * 400 + "d"])
def test_bad_durations(text):
    with pytest.raises(UsageError, match="duration"):
        parse_duration(text)


@given(st.one_of(st.floats(10**power, 10 ** (power + 1)) for power in range(7)), st.sampled_from(["", " "]))
def test_what_is_printed_can_be_typed(seconds, gap):
    assert parse_duration(format_duration(seconds, gap)) == pytest.approx(round(seconds), rel=1 / 48)  # 30m of a day


def test_rounding_carries_into_the_larger_unit():
    assert [format_duration(n) for n in (59.6, 190, 3599.9, 7199, 86399)] == ["1m", "3m10s", "1h", "2h", "24h"]
