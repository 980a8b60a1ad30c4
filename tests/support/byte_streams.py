"""Streams of bytes that a test chooses."""

from hypothesis import strategies as st

from epsilean.vault.randomness import ByteSource


class ScriptedBytes(ByteSource):
    """The given bytes, and then a seeded stream. `used` holds what has been read."""

    private = False

    def __init__(self, script=b"", seed=0):
        self._bytes = bytearray(script)
        self._more = ByteSource.seeded(seed)
        self._position = 0

    def read(self, count):
        self._position += count
        self._bytes += self._more.read(max(0, self._position - len(self._bytes)))
        return bytes(self._bytes[self._position - count : self._position])

    def unread(self, count):
        self._position -= count

    @property
    def used(self):
        return bytes(self._bytes[: self._position])


# The arguments of ScriptedBytes. Runs of these motifs reach what chance would not: 0 makes a coin
# true, 255 makes it false, 85 is a digit of 1/3, and 0 then 255 passes one trial of exp(−1).
_motifs = st.sampled_from([b"\x00", b"\xff", b"\x55", b"\x00\xff"])
_runs = st.builds(lambda motif, length: motif * length, _motifs, st.integers(1, 40))
streams = st.tuples(
    st.lists(_runs | st.binary(max_size=8), max_size=6).map(b"".join), st.integers(0, 2**32)
)


def geometric_script(scale, quotient):
    """Bytes on which the Laplace sampler of this whole scale returns +scale · quotient."""
    remainder = bytes(((scale - 1).bit_length() + 7) // 8)
    return b"\xff" + remainder + b"\x00\xff" * quotient + b"\xff"
