"""Calendar steps, time zones and the observed period, against pandas."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import invoke_command

from tempnet_cli import InputError, aggregate_events, compare_activities, find_partition, make_surrogate, recover_edges

FREQUENCIES = {
    "1h": "1h", "5h": "5h", "1d": "1D", "1w": "W-MON", "1month": "MS", "3months": "3MS", "1year": "YS",
}  # fmt: skip
ZONES = ["UTC", "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Asia/Kathmandu"]
PARIS = {"timezone": "Europe/Paris"}


def make_events(times):
    return pd.DataFrame({"source": "a", "target": "b", "time": times})


def count_by_step(events, **options):
    table = aggregate_events(events, **options).to_pandas("edge_activity")
    return dict(zip(table.time, table.weight, strict=True))


@settings(max_examples=40)
@given(st.sampled_from(list(FREQUENCIES)), st.sampled_from(ZONES), st.sampled_from(["s", "ms", None]), st.integers(0))
@example("1d", "Europe/Paris", "s", 0)
def test_steps_equal_pandas_across_daylight_saving(resolution, timezone, time_unit, seed):
    rng = np.random.default_rng(seed)
    # Each half hour of more than a year may be drawn, or the second before it.
    seconds = 1_577_000_000 // 1800 * 1800 + 1800 * rng.integers(0, 20_000, 3000) - rng.integers(0, 2, 3000)
    dates = pd.to_datetime(seconds, unit="s", utc=True)
    counts = pd.Series(1, dates.tz_convert(timezone)).resample(FREQUENCIES[resolution], closed="left", label="left")
    expected = counts.sum()
    events = make_events({"s": seconds, "ms": seconds * 1000, None: dates}[time_unit])
    result = aggregate_events(events, resolution=resolution, timezone=timezone, time_unit=time_unit)
    table = result.to_pandas("edge_activity")
    assert dict(zip(table.time, table.weight, strict=True)) == expected[expected > 0].to_dict()
    assert result.summary["steps"] == len(expected)


def test_days_after_a_skipped_midnight_start_at_midnight():
    events = make_events(["2018-11-04T12:00-02:00", "2018-11-05T00:30-02:00"])
    starts = count_by_step(events, resolution="1d", timezone="America/Sao_Paulo")
    assert list(map(str, starts)) == ["2018-11-04 01:00:00-02:00", "2018-11-05 00:00:00-02:00"]


@pytest.mark.parametrize(
    ("options", "origin", "step_count"),
    [
        ({"resolution": "1d"}, "2001-10-03T00:00:00", 3),
        ({"resolution": "1d", "origin": "first"}, "2001-10-03T09:07:00", 2),
        ({"resolution": "30min"}, "2001-10-03T09:07:00", 94),
        ({"resolution": "1d", "since": "2001-10", "until": "2001-11"}, "2001-10-01T00:00:00", 31),
        ({"resolution": "1month", "since": 2001, "until": "2002"}, "2001-01-01T00:00:00", 12),
        ({"resolution": "1d", "since": "2001-10-04"}, "2001-10-05T00:00:00", 1),
        ({"resolution": "1month", "origin": "2001-08-31"}, "2001-08-31T00:00:00", 2),
    ],
)
def test_origin_and_observed_period(options, origin, step_count):
    summary = aggregate_events(make_events(["2001-10-03 09:07", "2001-10-05 08:00"]), **options).summary
    assert (summary["origin"], summary["steps"]) == (origin, step_count)


def test_numeric_times_are_not_aligned_and_can_be_widened():
    events = make_events([1_000_000_007, 1_000_090_007])
    assert list(count_by_step(events, resolution="1d")) == [1_000_000_007, 1_000_086_407]
    assert aggregate_events(events, resolution="1d", since=2001, until=2002).summary["steps"] == 365
    summary = aggregate_events(make_events([5, 15, 35]), since=-20, until=60).summary
    assert (summary["origin"], summary["steps"]) == ("-15", 8)


def test_options_and_written_times_are_local(write, tmp_path):
    path = write(make_events(["2021-03-27T22:30Z", "2021-03-27T23:30Z", "2021-03-28T22:30Z"]))
    options = ["--resolution", "1d", "--timezone", "Europe/Paris", "--since", "2021-03-28"]
    invoke_command("aggregate", path, *options, "-o", tmp_path / "out")
    times = pd.read_csv(tmp_path / "out/edge_activity.csv").time.tolist()
    assert times == ["2021-03-28 00:00:00+01:00", "2021-03-29 00:00:00+02:00"]


def test_spells_cover_each_month_that_they_overlap():
    events = make_events(["2020-01-31"]).assign(stop="2020-04-01")
    assert [time.month for time in count_by_step(events, end="stop", resolution="1month")] == [1, 2, 3]


@pytest.mark.parametrize("resolution", ["1d", "1month"])
def test_results_with_unequal_steps_read_back(resolution):
    events = make_events(1_600_000_000 + np.random.default_rng(0).integers(0, 20_000_000, 500))
    options = {"resolution": resolution, **PARIS}
    result = aggregate_events(events, **options)
    recovered = recover_edges(result.to_arrow("node_activity"), result.to_arrow("network"), method="ipf")
    assert compare_activities(events, recovered, **options).to_pandas().relative_error.item() < 1e-6
    intervals = find_partition(events, "equal", intervals=3, **options).to_pandas()
    assert (intervals.start_time.dt.hour == 0).all() and intervals.events.sum() == len(count_by_step(events, **options))
    assert sorted(make_surrogate(events, **PARIS).to_pandas().time.map(pd.Timestamp.timestamp)) == sorted(events.time)


@pytest.mark.parametrize(
    ("estimate_resolution", "resolution", "message"),
    [("5d", "1month", "divide the estimate's steps"), ("1month", "1d", "starts of months")],
)
def test_steps_that_divide_the_estimate_are_rejected(estimate_resolution, resolution, message):
    events = make_events(1_600_000_000 + np.random.default_rng(0).integers(0, 20_000_000, 500))
    estimate = aggregate_events(events, resolution=estimate_resolution, **PARIS).to_arrow("edge_activity")
    with pytest.raises(InputError, match=message):
        compare_activities(events, estimate, resolution=resolution, **PARIS)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Paris"}, "not an IANA time zone"),
        ({"resolution": "1.5month"}, "whole number of months"),
        ({"resolution": "1month"}, "looks like epoch ms"),
        ({"resolution": "1month", "time_unit": "s"}, "outside the years"),
    ],
)
def test_invalid_calendar_options_are_rejected(options, message):
    unit = {"time_unit": "ms"} if "1.5month" in options.values() else {}
    with pytest.raises(InputError, match=message):
        aggregate_events(make_events([1_600_000_000_000, 1_600_000_001_000]), **options, **unit)
