"""On a real cluster of processes, a seeded release equals the one made in memory."""

import os
import signal
import socket
from types import SimpleNamespace

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, KilledWorker, LocalCluster

from epsilean import InputError, KMeans, vault
from epsilean.clustering.features import FeatureSpace
from epsilean.core.statistics import Clipping, ClusterSums, MarginalCounts, Nearest
from epsilean.release.job import Warnings
from epsilean.tables.schema import load_schema
from epsilean.vault.engines import dask as dask_engine
from epsilean.vault.engines.dask import DaskEngine

from support.clusters import blobs
from support.commands import run

pytestmark = pytest.mark.slow

ROWS = blobs(2000, 3, 3)[0]
ROWS[[5, 700, 1999], 1] = np.nan
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"])
SCHEMA = "[columns]\n" + "".join(f"{name} = {{ min = -1, max = 1 }}\n" for name in "abc")
LLOYD = {"method": "lloyd", "neighbors": "replace", "n_iter": 3}


@pytest.fixture(scope="module")
def cluster():
    loopback = {"dashboard_address": "127.0.0.1:0", "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def fit(data, **options):
    return KMeans(3, bounds=(-1, 1), rho=1, insecure_seed=4, **options).fit(data)


def assert_same(first, second):
    assert np.array_equal(first.cluster_centers_, second.cluster_centers_)
    assert first.receipt_ == second.receipt_


def release(folder, name, data, *options):
    (folder / "schema.toml").write_text(SCHEMA)
    terms = ["--schema", folder / "schema.toml", "-k", 3, "--rho", 1, "--insecure-seed", 4]
    method = ["--method", "lloyd", "--iterations", 2, "--neighbors", "replace"]
    return run("kmeans", data, *terms, *method, "--out", folder / name, *options)


@pytest.mark.parametrize("options", [{}, LLOYD], ids=["split", "lloyd"])
def test_a_dask_array_gives_the_same_bits(client, options):
    spread = da.from_array(ROWS, chunks=((1, 0, 999, 1000), (2, 1)))
    assert_same(fit(spread, **options), fit(ROWS, **options))


def test_a_dask_dataframe_gives_the_same_bits_names_and_labels(client):
    spread = dd.from_pandas(FRAME, npartitions=10)
    model = fit(spread, **LLOYD)
    assert_same(model, fit(FRAME, **LLOYD))
    assert list(model.feature_names_in_) == ["a", "b", "c"]
    assert np.array_equal(model.predict(spread), model.predict(FRAME))


def with_gaps():
    """Each type has its own null. The first 30 rows have no value, and so has their partition."""
    rng = np.random.default_rng(0)
    numbers, letters = rng.integers(0, 9, 300), rng.choice(["a", "b"], 300)
    frame = pd.DataFrame(
        {
            "float": numbers / 2,
            "integer": pd.array(numbers, "Int64"),
            "boolean": pd.array(numbers > 4, "boolean"),
            "text": pd.Series(letters, dtype=object),
            "category": pd.Categorical(letters),
            "day": pd.Timestamp("2021-01-01") + pd.to_timedelta(numbers, "D"),
        }
    )
    gaps = rng.random(frame.shape) < 0.2
    gaps[:30] = True
    number, word = {"min": 0, "max": 9, "bins": 3}, {"values": ["a", "b"]}
    days = {"min": "2021-01-01", "max": "2021-01-09"}
    entries = [number, number, {"values": [False, True]}, word, word, days]
    columns = {name: e | {"missing": [""]} for name, e in zip(frame, entries, strict=True)}
    return frame.mask(gaps), load_schema(columns)


@pytest.mark.parametrize("as_points", [True, False], ids=["points", "codes"])
def test_a_dask_dataframe_with_missing_values_gives_the_same_totals(as_points):
    frame, schema = with_gaps()
    layout = vault.CodeLayout(schema)
    statistic = MarginalCounts(schema.shape, (tuple(range(len(schema.shape))),))
    if as_points:
        layout = FeatureSpace.box(schema).layout
        origin = np.zeros((1, layout.lattice.width), np.int64)
        clipping = Clipping(origin, np.array([2**14]), marks=origin + 100)
        statistic = ClusterSums(Nearest(origin), clipping)

    def totals(data):
        plan = vault.plan_release(vault.Terms(rho=1), method="test", noise="either")
        with plan.read(vault.OneTable(data), layout, Warnings()) as rows:
            return rows._engine.size(), rows._engine.totals([statistic])[0].ravel().tolist()

    size, expected = totals(frame)
    assert size == 300
    assert expected[-1] >= 30  # the rows with no value, or their marks
    spread = dd.from_pandas(frame, npartitions=10)
    assert totals(dd.concat([spread, dd.from_pandas(frame[:0], npartitions=1)])) == (size, expected)


def test_dask_without_a_cluster_gives_the_same_bits():
    assert_same(fit(da.from_array(ROWS, chunks=(600, 3))), fit(ROWS))


@pytest.mark.parametrize("name", ["rows.parquet", "rows.csv", "folder"])
def test_a_scheduler_gives_the_same_files_and_repairs(cluster, tmp_path, name):
    path = tmp_path / name
    if name == "rows.csv":
        FRAME.to_csv(path, index=False)
    elif name == "rows.parquet":
        FRAME.to_parquet(path, row_group_size=300)
    else:
        FRAME.assign(part=np.arange(len(FRAME)) % 3).to_parquet(path, partition_cols=["part"])
    here = release(tmp_path, "here", path)
    there = release(tmp_path, "there", path, "--scheduler", cluster.scheduler_address)
    assert 'Column "b": 3 cells are' in there.stdout
    assert there.stdout.replace("/there", "/here") == here.stdout
    receipts = [(tmp_path / side / "receipt.json").read_text() for side in ("here", "there")]
    assert receipts[0] == receipts[1]


def test_a_scheduler_that_does_not_answer_is_bad_input(tmp_path, monkeypatch):
    monkeypatch.setattr(dask_engine, "CONNECT_SECONDS", 0.2)
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = release(tmp_path, "out", tmp_path / "rows.csv", "--scheduler", address)
    assert result.exit_code == 2
    assert "Cannot reach a Dask scheduler" in result.stderr


def test_a_partition_that_comes_back_with_another_length_is_refused():
    with pytest.raises(InputError, match="changed"):
        dask_engine._block_totals([], np.zeros((3, 1), np.int16), size=4)


def test_killing_a_worker_that_holds_rows_changes_nothing(client, monkeypatch):
    expected, passes, totals = fit(ROWS, **LLOYD), [], DaskEngine.totals

    def totals_after_a_kill(engine, statistics):
        passes.append(statistics)
        if len(passes) == 2:
            held = client.has_what()
            busiest = max(held, key=lambda worker: len(held[worker]))
            assert held[busiest]
            os.kill(client.run(os.getpid, workers=[busiest])[busiest], signal.SIGKILL)
        return totals(engine, statistics)

    monkeypatch.setattr(DaskEngine, "totals", totals_after_a_kill)
    assert_same(fit(da.from_array(ROWS, chunks=(250, 3)), **LLOYD), expected)
    assert len(passes) == 4


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_a_cluster_that_is_lost_after_the_charge_ends_the_run_in_words(tmp_path, monkeypatch, lost):
    FRAME.to_csv(tmp_path / "rows.csv", index=False)
    monkeypatch.setattr(dask_engine, "NO_WORKER_SECONDS", 0.5)
    totals = DaskEngine.totals
    loopback = {"dashboard_address": "127.0.0.1:0", "host": "127.0.0.1", "protocol": "tcp://"}
    with LocalCluster(n_workers=1, processes=False, **loopback) as own:

        def totals_after_the_loss(engine, statistics):
            own.sync(own.workers[0].close) if lost == "workers" else own.close()
            return totals(engine, statistics)

        monkeypatch.setattr(DaskEngine, "totals", totals_after_the_loss)
        address = own.scheduler_address
        result = release(tmp_path, "out", tmp_path / "rows.csv", "--scheduler", address)
    assert result.exit_code == 2
    assert "The Dask cluster failed" in result.stderr
    assert "Nothing was released" in result.stderr


def test_a_task_that_kills_its_workers_ends_the_run_in_words(client, monkeypatch):
    def gather(futures):
        raise KilledWorker("task", SimpleNamespace(address="tcp://127.0.0.1:1"), 3)

    monkeypatch.setattr(client, "gather", gather)
    with pytest.raises(InputError, match="ended every Dask worker"):
        dask_engine.Cluster(client).compute([dask.delayed(len)([])])
