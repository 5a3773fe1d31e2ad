"""Rotary embeddings of heads of 4 elements, as exporters spell them. Keywords make near misses."""

from xdsl_ge.dialects.ops import (
    END,
    BroadcastTo,
    ConcatD,
    GatherV2,
    Reshape,
    RotaryEmbedding,
    SplitV,
    Squeeze,
    StridedSliceV3,
    Transpose,
    Unsqueeze,
)


def swap(x, perm=(0, 2, 1, 3)):
    return Transpose(x, perm)


def join(*parts, axis=-1):
    return ConcatD(*parts, concat_dim=axis)


def split(x, *sizes, axis=-1):
    return SplitV(x, sizes, axis, num_split=len(sizes))


def neighbours(x, axis=-1, end=END):
    return [StridedSliceV3(x, [first], [end], [axis], [2]) for first in (0, 1)]


def weave(a, b, axis=-1):
    stack = join(*[Unsqueeze(each, axes=[axis]) for each in (a, b)], axis=axis)
    return Reshape(stack, [0, 0, 0, 4])


def halves(x, cos, sin, sizes=(2, 2), axis=-1):
    a, b = split(x, *sizes, axis=axis)
    return x * cos + join(-b, a, axis=axis) * sin


def interleaved(x, cos, sin, axis=-1):
    a, b = neighbours(x)
    return x * cos + weave(-b, a, axis) * sin


def turned(a, b, cos, sin):
    return a * cos - b * sin, b * cos + a * sin


def half_tables(x, cos, sin, *rest, axis=-1):
    return join(*turned(*split(x, 2, 2), cos, sin), *rest, axis=axis)


def three_parts(x, cos, sin):
    a, b, rest = split(x, 2, 2, -1)
    return join(*turned(a, b, cos, sin), rest)


def interleaved_half_tables(x, cos, sin, **cut):
    return weave(*turned(*neighbours(x, **cut), cos, sin))


def indexed(x, cos, sin, order=(0, 1), axis=-1):
    pairs = Reshape(x, [0, 0, 0, 2, 2])
    return weave(*turned(*[GatherV2(pairs, index, axis) for index in order], cos, sin))


def unbound(x, cos, sin, axis=-1):
    parts = split(Reshape(x, [0, 0, 0, 2, 2]), 1, 1, axis=axis)
    return weave(*turned(*[Squeeze(each, axis=[axis]) for each in parts], cos, sin))


def unbound_neighbours(x, cos, sin, axis=-1):
    a, b = split(Reshape(x, [0, 0, 0, 2, 2]), 1, 1, axis=axis)
    negated = Unsqueeze(-Squeeze(b, axis=[axis]), axes=[axis])
    return x * cos + Reshape(join(negated, a, axis=axis), [0, 0, 0, 4]) * sin


def _sized(form, size, columns):
    """Random shapes would seldom fit, so the operands are broadcast to ones that do."""

    def pattern(x, cos, sin):
        tables = [BroadcastTo(each, [2, 1, 3, columns]) for each in (cos, sin)]
        return form(BroadcastTo(x, [2, 2, 3, size]), *tables)

    return pattern


def _of_onnx(x, cos, sin, *, interleaved):
    tables = [BroadcastTo(each, [2, 3, 2]) for each in (cos, sin)]
    return RotaryEmbedding(BroadcastTo(x, [2, 2, 3, 6]), *tables, interleaved=interleaved)


def _transposed_part(x, *, axis):
    a, b = split(swap(x), 1, -1, axis=axis)
    return swap(a), b


PATTERNS = {
    "rotary-of-halves": _sized(halves, 4, 4),
    "rotary-of-half-tables": _sized(half_tables, 4, 2),
    "rotary-of-half-tables-and-rest": _sized(lambda x, *t: half_tables(x, *t, x), 4, 2),
    "rotary-of-three-parts": _sized(three_parts, 7, 2),
    "rotary-of-neighbours": _sized(interleaved, 4, 4),
    "rotary-of-neighbours-and-half-tables": _sized(interleaved_half_tables, 4, 2),
    "rotary-of-indexed-pairs": _sized(indexed, 4, 2),
    "rotary-of-unbound-pairs": _sized(unbound, 4, 2),
    "rotary-of-unbound-neighbours": _sized(unbound_neighbours, 4, 4),
    "rotary-of-onnx": _of_onnx,
    "transpose-after-split": _transposed_part,
}
