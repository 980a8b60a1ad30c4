import copy
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from epsilean.vault.randomness import ByteSource


def test_only_the_system_source_is_private():
    assert ByteSource.system().private
    assert not ByteSource.seeded(0).private


@given(st.integers(), st.lists(st.tuples(st.integers(0, 9000), st.integers(0, 9000)), max_size=6))
def test_a_seeded_stream_does_not_depend_on_how_it_is_read(seed, reads):
    source, pieces = ByteSource.seeded(seed), b""
    for kept, ahead in reads:
        pieces += source.read(kept + ahead)[:kept]
        source.unread(ahead)
    assert pieces == ByteSource.seeded(seed).read(sum(kept for kept, _ in reads))


def test_seeded_streams_repeat_neither_each_other_nor_themselves():
    streams = b"".join(ByteSource.seeded(seed).read(2**14) for seed in (0, 1, -1))
    pieces = [streams[start : start + 16] for start in range(0, len(streams), 16)]
    assert len(set(pieces)) == len(pieces)


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("source", [ByteSource.system(), ByteSource.seeded(0)])
def test_a_source_cannot_be_duplicated(source, duplicate):
    with pytest.raises(TypeError, match="cannot be pickled"):
        duplicate(source)


FORK = """
import os, sys
from fractions import Fraction
from epsilean.vault.randomness import ByteSource
from epsilean.vault.samplers import discrete_laplace

source = ByteSource.system()
discrete_laplace(source, Fraction(10**12), 10)
assert "numba" not in sys.modules, "a few draws should not wait for the compiler"
discrete_laplace(source, Fraction(10**12), 30_000)
assert "numba" in sys.modules
assert not vars(source)
if child := os.fork():
    os.waitpid(child, 0)
print(discrete_laplace(source, Fraction(10**12), 10).tolist(), flush=True)
"""


def test_a_forked_process_draws_other_noise_than_its_parent():
    run = subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    child, parent = run.stdout.splitlines()
    assert child != parent
