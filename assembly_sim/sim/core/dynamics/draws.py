"""Random numbers, and draws from the line file's distributions.

The generator is SplitMix64 (Steele, Lea and Flood, 2014): a stream is a 64-bit counter, and each
number is a hash of it. Keys branch into further keys, so every purpose has a stream of its own.
"""

import math

from assembly_sim.model import parameters as kinds
from assembly_sim.model.parameters import DistributionParameters
from assembly_sim.sim.core.dynamics.state import Stream

GOLDEN_GAMMA = 0x9E3779B97F4A7C15
"""The step of SplitMix64's counter."""
LONGEST = 2.0**52
"""The longest time that is drawn, in quanta: beyond any horizon, and still exact in a float."""
MOST_REJECTIONS = 1000
"""How many draws `draw_remaining` rejects before it gives up."""


def wrap(number: int) -> int:
    """Return the low 64 bits, unsigned. Compiled code replaces this with a cast."""
    return number & 0xFFFFFFFFFFFFFFFF


def scramble(z: int) -> int:
    """Return SplitMix64's hash of a 64-bit number."""
    z = wrap((z ^ (z >> 30)) * wrap(0xBF58476D1CE4E5B9))
    z = wrap((z ^ (z >> 27)) * wrap(0x94D049BB133111EB))
    return z ^ (z >> 31)


def branch(key: int, number: int) -> int:
    """Derive from `key` the key of an independent stream, a different one for each number."""
    return scramble(wrap(scramble(wrap(key)) + wrap(number + 1) * wrap(GOLDEN_GAMMA)))


def uniform(stream: Stream) -> float:
    """Draw a uniform number strictly between 0 and 1."""
    stream.position = wrap(stream.position + wrap(GOLDEN_GAMMA))
    return ((scramble(stream.position) >> 12) + 0.5) * 2.0**-52


def exponential(stream: Stream) -> float:
    """Draw an exponential number with mean 1."""
    return -math.log(uniform(stream))


def normal(stream: Stream) -> float:
    """Draw a standard normal number, by the Box-Muller transform."""
    return math.sqrt(2 * exponential(stream)) * math.cos(2 * math.pi * uniform(stream))


def geometric(stream: Stream, chance: float) -> float:
    """Draw the number of trials up to and including the first success."""
    if chance >= 1:
        return 1.0
    return 1.0 + int(min(exponential(stream) / -math.log1p(-chance), LONGEST))


def gamma(stream: Stream, shape: float) -> float:
    """Draw a gamma number with scale 1, by the method of Marsaglia and Tsang (2000)."""
    boost = 1.0
    if shape < 1:
        boost = uniform(stream) ** (1 / shape)
        shape += 1
    d = shape - 1 / 3
    while True:
        z = normal(stream)
        v = (1 + z / math.sqrt(9 * d)) ** 3
        if v > 0 and -exponential(stream) < z * z / 2 + d - d * v + d * math.log(v):
            return boost * d * v


def triangular(stream: Stream, low: float, mode: float, high: float) -> float:
    """Draw from a triangular distribution, by inversion."""
    along = uniform(stream) * (high - low)
    if along < mode - low:
        return low + math.sqrt(along * (mode - low))
    return high - math.sqrt((high - low - along) * (high - mode))


def variate(parameters: DistributionParameters, stream: Stream) -> float:
    """Draw from a distribution that is not constant, leaving out its `scale`."""
    kind = parameters.kind
    if kind == kinds.EXPONENTIAL:
        return exponential(stream)
    if kind == kinds.LOGNORMAL:
        return math.exp(parameters.shape * normal(stream))
    if kind == kinds.GAMMA:
        return gamma(stream, parameters.shape)
    if kind == kinds.WEIBULL:
        return exponential(stream) ** (1 / parameters.shape)
    if kind == kinds.UNIFORM:
        return parameters.low + uniform(stream) * (parameters.high - parameters.low)
    if kind == kinds.TRIANGULAR:
        return triangular(stream, parameters.low, parameters.mode, parameters.high)
    if kind == kinds.INTEGERS:
        return parameters.low + int(uniform(stream) * (parameters.high - parameters.low + 1))
    return geometric(stream, parameters.shape)


def draw(parameters: DistributionParameters, stream: Stream) -> float:
    """Draw from a distribution of the line file. A constant uses no random number."""
    if parameters.kind == kinds.CONSTANT:
        return parameters.scale
    return parameters.scale * variate(parameters, stream)


def draw_remaining(
    parameters: DistributionParameters, stream: Stream, factor: float, passed: float
) -> float:
    """Draw what is left of `factor` times a draw, given that it is more than has `passed`.

    If no draw lasts that long, a time with an upper bound ends at once and any other starts afresh.
    """
    for _ in range(1 if parameters.kind == kinds.CONSTANT else MOST_REJECTIONS):
        time = whole_quanta(factor * draw(parameters, stream))
        if time > passed or passed == 0:
            return time - passed
    bounded = parameters.kind == kinds.CONSTANT or parameters.high > 0
    return 1.0 if bounded else positive_quanta(factor * draw(parameters, stream))


def round_down(number: float) -> float:
    """Return the floor as a float. Compiled code replaces this with an instruction."""
    return number // 1.0


def whole_quanta(time: float) -> float:
    """Round a time to the nearest whole number of quanta, up to `LONGEST`."""
    return round_down(min(time, LONGEST) + 0.5)


def positive_quanta(time: float) -> float:
    """Round a time to the nearest whole number of quanta, and to at least one."""
    return max(1.0, whole_quanta(time))
