"""The public functions of `epsilean.noise`."""

from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest

from epsilean import noise
from epsilean.errors import InputError
from epsilean.vault import samplers
from epsilean.vault.randomness import ByteSource


@pytest.fixture(params=[("discrete_gaussian", "sigma_squared"), ("discrete_laplace", "scale")])
def names(request):
    return request.param


@pytest.fixture
def draw(names):
    function, parameter = names
    return lambda value, **options: getattr(noise, function)(**{parameter: value}, **options)


@pytest.mark.parametrize("size", [0, 1, np.int64(5)])
def test_noise_is_an_array_of_int64(draw, size):
    drawn = draw(10**4, size=size)
    assert (drawn.shape, drawn.dtype) == ((size,), np.int64)


def test_noise_too_large_for_int64_comes_as_python_integers(draw):
    assert {type(value) for value in draw(10**60, size=5)} == {int}


@pytest.mark.parametrize("written", [2.1, "2.1", "21/10", Fraction(21, 10), np.float64(2.1)])
def test_a_decimal_means_what_it_says(names, draw, written):
    expected = getattr(samplers, names[0])(ByteSource.seeded(0), Fraction(21, 10), 50)
    with patch.object(ByteSource, "system", return_value=ByteSource.seeded(0)):
        assert draw(written, size=50).tolist() == expected.tolist()


def test_every_call_draws_fresh_noise(draw):
    assert draw(10**12, size=10).tolist() != draw(10**12, size=10).tolist()


def test_a_tiny_scale_gives_zeros(draw):
    assert not draw(1e-9, size=1000).any()


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "wide", None])
def test_a_bad_scale_is_refused_by_name(names, draw, value):
    with pytest.raises(InputError, match=names[1]):
        draw(value, size=1)


@pytest.mark.parametrize("size", [-1, 2.5, (2, 3), None, True, 10**30])
def test_a_bad_size_is_refused(draw, size):
    with pytest.raises(InputError, match="size must be a whole number"):
        draw(1, size=size)


@pytest.mark.parametrize("size", [1, 50])
def test_a_fraction_of_numpy_integers_does_not_wrap_around(names, size):
    sampler, large = getattr(samplers, names[0]), 2**62 + 1
    expected = sampler(ByteSource.seeded(0), Fraction(large), size)
    drawn = sampler(ByteSource.seeded(0), Fraction(np.int64(large)), size)
    assert drawn.tolist() == expected.tolist()
