"""Spikes in any form are read rightly, or refused with the cause."""

import brian2
import neo
import numpy as np
import pytest
import quantities as pq
from conftest import place_cells, write_nwb
from hypothesis import given
from hypothesis import strategies as st

from spiking_ccon import UserError
from spiking_ccon.recordings.clock import SpikeClock
from spiking_ccon.recordings.epochs import Epochs
from spiking_ccon.recordings.reader import read_spikes
from spiking_ccon.recordings.single_train import spike_intervals

SPIKES = place_cells(0.5 + 0.5 * np.sin(np.arange(3000) * 0.007), np.linspace(0, 1, 4)).sort_values("time")
IDS, TIMES = SPIKES["unit"].to_numpy(), SPIKES["time"].to_numpy()
TRAINS = [TIMES[unit == IDS] for unit in range(4)]
MS = SpikeClock("ms")


def assert_clean(found, units=("0", "1", "2", "3")):
    assert found.units == units
    assert np.array_equal(found.unit, IDS)
    assert np.array_equal(found.times, TIMES)


def nest(path, line, header=""):
    path.write_text(header + "".join(line.format(unit, 1000 * time) for unit, time in zip(IDS, TIMES, strict=True)))


FILES = {
    "time first, sorted by unit": lambda path: SPIKES.sort_values("unit")[["time", "unit"]].to_csv(path, index=False),
    "shuffled, with an index": lambda path: SPIKES.sample(frac=1, random_state=0).to_csv(path),
    "second half first": lambda path: SPIKES.iloc[np.roll(np.arange(len(IDS)), 300)].to_csv(path, index=False),
    "no header": lambda path: SPIKES[["time", "unit"]].to_csv(path, index=False, header=False, sep="\t"),
    "decimal commas": lambda path: SPIKES.rename(columns=str.upper).to_csv(path, index=False, sep=";", decimal=","),
    "a row's id": lambda path: SPIKES.rename(columns={"unit": "sua"}).rename_axis("id").to_csv(path),
    "NEST 3": lambda path: nest(
        path, "{}\t{:.3f}\n", "# NEST version: 3.9\n# RecordingBackendASCII\nsender\ttime_ms\n"
    ),
}


@pytest.mark.parametrize("form", FILES)
def test_files_as_labs_save_them(form, tmp_path):
    FILES[form](tmp_path / "spikes.dat")
    assert_clean(read_spikes(tmp_path / "spikes.dat"))


def test_nest_2_ends_each_line_with_a_tab(tmp_path):
    nest(tmp_path / "spikes.gdf", "{}\t{:.3f}\t\n")
    assert_clean(read_spikes(tmp_path / "spikes.gdf", MS))


OBJECTS = {
    "arrays": lambda: (TRAINS, SpikeClock()),
    "(ids, times)": lambda: ((IDS, TIMES), SpikeClock()),
    "(times, ids) as lists": lambda: ([list(1000 * TIMES), IDS.tolist()], MS),
    "pairs": lambda: (list(zip(IDS.tolist(), TIMES.tolist(), strict=True)), SpikeClock()),
    "columns of any name": lambda: ({"who": IDS, "when": TIMES}, SpikeClock()),
    "Neo": lambda: ([neo.SpikeTrain(1000 * each, 1e5, "ms") for each in TRAINS], SpikeClock()),
    "lists of quantities": lambda: ([sorted(1000 * each * pq.ms) for each in TRAINS], SpikeClock()),
    "lists of Brian2's quantities": lambda: ([list(each * brian2.second) for each in TRAINS], MS),
    "a column of Brian2's": lambda: ({"i": IDS, "t": TIMES * brian2.second}, MS),
    "durations": lambda: ([np.rint(1e6 * each).astype("m8[us]") for each in TRAINS], SpikeClock()),
    "sample numbers": lambda: ({"cluster": IDS, "sample": np.rint(TIMES * 1e6)}, SpikeClock(sample_rate=1e6)),
}


@pytest.mark.parametrize("form", OBJECTS)
def test_pythons_containers(form):
    assert_clean(read_spikes(*OBJECTS[form]()))


def test_two_trains_of_one_length_are_two_units():
    assert np.array_equal(np.bincount(read_spikes([np.arange(50), np.arange(50) + 0.5]).unit), [50, 50])


def test_units_may_lie_in_a_processing_module(tmp_path):
    import pynwb

    def add_units(file):
        units = pynwb.misc.Units(name="sorted")
        for each in TRAINS:
            units.add_unit(spike_times=each)
        file.create_processing_module("ecephys", "sorted spikes").add(units)

    assert_clean(read_spikes(write_nwb(tmp_path / "session.nwb", [], change=add_units)))


def test_a_unit_is_known_by_all_its_naming_columns_and_other_columns_are_named():
    found = read_spikes({"tetrode": IDS // 2, "cluster": IDS % 2, "time": TIMES, "amplitude": np.sin(TIMES)})
    assert_clean(found, ("0/0", "0/1", "1/0", "1/1"))
    assert "'amplitude' are not used" in found.notices[-1]
    assert_clean(read_spikes(SPIKES.assign(channel=IDS // 2, block=TIMES // 10, note=[["a"]] * len(IDS))))


def test_a_units_name_does_not_depend_on_the_order_of_the_columns():
    columns = {"probe": IDS // 2, "tetrode": 5 + IDS % 2, "cluster": 0 * IDS + 9, "time": TIMES}
    first, second = read_spikes(columns), read_spikes(dict(reversed(columns.items())))
    assert first.units == second.units == ("5/0/9", "5/1/9", "6/0/9", "6/1/9")
    assert np.array_equal(first.unit, second.unit)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (SPIKES.assign(unit=IDS % 2, bundle=IDS // 2), "'bundle' .* may tell units apart"),
        (SPIKES.assign(time=TIMES % 15), "clock was reset"),
        ([each % 15 for each in TRAINS], "clock was reset"),
        ({"cluster": IDS, "sample": np.rint(TIMES * 3e4)}, "--sample-rate"),
        ((IDS, np.rint(TIMES)), "not clear which has the times"),
        ([each * pq.mV for each in TRAINS], "cannot be in mV"),
        ([each.astype("M8[s]") for each in TRAINS], "dates"),
    ],
)
def test_what_cannot_be_known_is_refused(source, message):
    with pytest.raises(UserError, match=message):
        read_spikes(source)


def test_two_unnamed_columns_of_whole_numbers_are_refused(tmp_path):
    (tmp_path / "whole.txt").write_text("1 20\n2 31\n1 45\n")
    with pytest.raises(UserError, match="both hold whole numbers"):
        read_spikes(tmp_path / "whole.txt")


PAIRS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6)).map(lambda each: (each[0], sum(each))), max_size=5)


@given(PAIRS, PAIRS)
def test_epochs_hold_the_moments_that_their_pairs_do(first, second):
    moments = np.arange(40) + 0.5
    one, other = ([any(a < each < b for a, b in pairs) for each in moments] for pairs in (first, second))
    assert Epochs.of(first).cover(moments, moments).tolist() == one
    assert np.array_equal((Epochs.of(first) & Epochs.of(second)).cover(moments, moments), np.logical_and(one, other))
    assert np.array_equal(Epochs.of(first).meet(moments[:-1], moments[1:]), np.logical_or(one[:-1], one[1:]))


TRAIN = np.round(np.cumsum(np.linspace(11, 47, 30)), 1).tolist()


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(map(str, TRAIN)),
        "# unit 3\ntime (ms)\r\n\r\n" + "\r\n".join(map(str, reversed(TRAIN))),
        "\n".join(map(str, TRAIN)).replace(".", ","),
        "Zeit\n" + "\n".join(map(str, TRAIN)).replace(".", ","),
        "unit,time\n" + "".join(f"7,{each}\n" for each in TRAIN),
        ",t\n" + "".join(f"{n},{each}\n" for n, each in enumerate(TRAIN)),
    ],
    ids=["plain", "titled and reversed", "decimal commas", "titled decimal commas", "with its unit", "with an index"],
)
def test_one_units_file(tmp_path, content):
    (tmp_path / "spikes.txt").write_text(content)
    assert spike_intervals(tmp_path / "spikes.txt", MS)[0] == pytest.approx(np.diff(TRAIN) / 1000)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n".join(map(str, TRAIN)), "--spike-unit"),
        ("1\n2\n", "has 2 distinct"),
        ("1\n2\nthree\n", "Line 3"),
        ("1 0.5\n2 0.7\n", "has 2 units"),
        (", ".join(map(str, TRAIN)), "a row per spike"),
        ("".join(f"{n},{n * 57}\n" for n in range(30)), "Add a header"),
        ("\n".join(map(str, TRAIN * 2)), "clock was reset"),
        ("\n".join(map(str, np.random.default_rng(0).exponential(size=99))), "not its intervals"),
    ],
)
def test_faults_in_one_units_file(tmp_path, content, message):
    (tmp_path / "spikes.txt").write_text(content)
    with pytest.raises(UserError, match=message):
        spike_intervals(tmp_path / "spikes.txt", SpikeClock())


def test_a_pause_of_the_recording_is_no_interval(tmp_path):
    file = write_nwb(tmp_path / "one.nwb", [np.r_[0:3:0.1, 6:9:0.1]], observed=[[[0.0, 3], [6, 9]]])
    assert spike_intervals(file, SpikeClock())[0] == pytest.approx(np.full(58, 0.1))
