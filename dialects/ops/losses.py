"""Losses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from ..definitions import Expr, Indexing, Integers, composite, constant
from ..definitions.facts import expect_rank, same_dim
from .elementwise import cast
from .functions import Exp
from .indexing import GatherElements, GatherV2, OneHot
from .logic import NotEqual, SelectV2
from .normalizations import widened
from .reductions import LogSoftmaxV2, ReduceSum
from .shapes import Expand, Unsqueeze, reshaped


@composite(outputs="loss backprop")
def SoftmaxCrossEntropyWithLogits(features: Expr, labels: Expr) -> Sequence[Expr]:
    """The loss of each row, and its gradient. The two inputs broadcast to a matrix."""
    shape = expect_rank(features + labels, 2, "features and labels")
    logits = features if features.shape == shape else Expand(features, shape)
    logs = LogSoftmaxV2(logits)
    return -ReduceSum(labels * logs, [1]), Exp(logs) - labels


@composite(outputs="loss backprop", indexes=Indexing.CLASSES)
def SparseSoftmaxCrossEntropyWithLogits(features: Expr, labels: Integers) -> Sequence[Expr]:
    """Each label is the number of a class."""
    rows, classes = expect_rank(features, 2, "features")
    (count,) = expect_rank(labels, 1, "labels")
    same_dim(rows, count, f"{count} labels do not fit {rows} rows")
    logs = LogSoftmaxV2(features)
    wanted = OneHot(labels, classes, constant(1, features.dtype), 0)
    return -GatherV2(logs, labels, 1, batch_dims=1), Exp(logs) - wanted


@composite(outputs="loss log_prop", indexes=Indexing.CLASSES)
def SoftmaxCrossEntropyLoss(
    scores: Expr,
    labels: Integers,
    weights: Expr | None = None,
    *,
    ignore_index: int = 0,
    reduction: Literal["none", "mean", "sum"] = "mean",
) -> Sequence[Expr]:
    """ONNX's, but some label is always ignored. The classes are the second axis."""
    logs = LogSoftmaxV2(widened(scores), axes=[1])
    counts = NotEqual(labels, ignore_index)
    classes = SelectV2(counts, labels, 0)
    chosen = reshaped(GatherElements(logs, Unsqueeze(classes, axes=[1]), dim=1), labels.dims)
    shares = cast(counts, logs.dtype)
    shares = shares if weights is None else shares * GatherV2(widened(weights), classes, 0)
    loss = SelectV2(counts, -chosen * shares, 0)
    if reduction != "none":
        loss = ReduceSum(loss, range(labels.rank))
    if reduction == "mean":
        loss = loss / ReduceSum(shares, range(labels.rank))
    return cast(loss, scores.dtype), cast(logs, scores.dtype)


@composite
def L2Loss(x: Expr) -> Expr:
    """Half the sum of squares."""
    return cast(ReduceSum(widened(x) ** 2, range(x.rank)) / 2, x.dtype)
