"""Holds grids, time-weighted means and medians of public files to what pandas and numpy make of them.

Usage: check-signals.py FOLDER, where FOLDER has the files that are named below.
"""
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

CLI = Path(__file__).parent.parent / "dist/src/cli/main.js"
# Each file's time and value. The first repeats an hour out of order, and the second has uneven times.
FILES = {"nab-machine-temp.csv": ("timestamp", "value"), "uci-occupancy.txt": ("date", "CO2")}
GRID = 'sc:resample [ sc:every "PT7M" ]'
HOURS = 'sc:window [ a sc:Tumbling ; sc:size "PT1H" ]'
LINEAR = "sc:interpolation sc:Linear"


def run(path, time, value, sensor, terms):
    """The value that streamconnect publishes at each timestamp."""
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.ttl"
        model.write_text(f"""@prefix sc: <urn:streamconnect:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
        <urn:raw> a sc:DataSet ; sc:protocol [ a sc:File ; sc:path "{path}" ] ; sc:format [ a sc:Csv ] ; sc:schema (
          [ sc:runtimeName "{time}" ; sc:runtimeType xsd:dateTime ]
          [ sc:runtimeName "{value}" ; sc:runtimeType xsd:double ] ) .
        <urn:sensor> sc:source <urn:raw> ; {sensor} ; sc:schema (
          [ sc:runtimeName "t" ; sc:from "{time}" ; sc:functionality sc:Timestamp ]
          [ sc:runtimeName "v" ; sc:from "{value}" ; {terms} ] ) .""")
        output = subprocess.run(["node", CLI, "run", model], check=True, capture_output=True, text=True).stdout
    events = [json.loads(line) for line in output.splitlines()]
    values = [next(iter(e["v"].values())) if isinstance(e["v"], dict) else e["v"] for e in events]
    return pd.Series(values, pd.to_datetime([e["t"] for e in events], unit="ms"), dtype=float).dropna()


def expectations(readings):
    """For each case, the terms of the sensor and of its value, and the series that they must give."""
    held = readings.groupby(level=0).last()
    first, last = readings.index[[0, -1]]
    grid = pd.date_range(first.ceil("7min"), last, freq="7min")

    def on_line(times):
        # Of readings at one time, a line arrives at the first and leaves from the last, as in numpy.
        at, known = [(each - first).total_seconds() for each in (times, readings.index)]
        return pd.Series(np.interp(at, known, readings), times)

    def hourly(series, aggregate):
        result = series.resample("1h").agg(aggregate).dropna()
        return result.set_axis(result.index + pd.Timedelta("1h") - pd.Timedelta("1ms"))

    seconds = pd.date_range(first, last.floor("1h") + pd.Timedelta("1h"), freq="1s", inclusive="left")
    middles = seconds[seconds < last] + pd.Timedelta("500ms")
    mean = "sc:aggregate sc:TimeWeightedMean"
    return {
        "held grid": (GRID, "", held.reindex(grid, method="ffill")),
        "linear grid": (GRID, LINEAR, on_line(grid)),
        "held mean": (HOURS, mean, hourly(held.reindex(seconds, method="ffill"), "mean")),
        "linear mean": (HOURS, f"{mean} ; {LINEAR}", hourly(on_line(middles), "mean")),
        "median": (HOURS, "sc:aggregate sc:Median", hourly(readings, "median")),
    }


for name, (time, value) in FILES.items():
    path = (Path(sys.argv[1]) / name).resolve()
    readings = pd.read_csv(path, parse_dates=[time]).set_index(time)[value].sort_index(kind="stable")
    for case, (sensor, terms, expected) in expectations(readings).items():
        actual = run(path, time, value, sensor, terms)
        assert list(actual.index) == list(expected.index), f"{name}, {case}: the times differ"
        np.testing.assert_allclose(actual, expected, rtol=1e-11, err_msg=f"{name}, {case}")
        print(f"{name}, {case}: {len(actual)} values agree")
