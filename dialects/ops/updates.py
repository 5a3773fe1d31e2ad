"""Ops that write variables. Each body gives the new values of what it writes."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ..definitions import (
    Definition,
    Expr,
    Facts,
    Indexing,
    Integers,
    Trait,
    composite,
    declare,
    primitive,
)
from ..definitions.facts import same_dtype, same_shape
from .functions import Sqrt
from .scatters import ScatterSlices, scattered_rows

State = Sequence[Expr]


@primitive(
    Trait.IGNORES_LAYOUT, Trait.MOVES_DATA, Trait.WRITES_LINEARLY, writes="ref", outputs="ref"
)
def Assign(
    ref: Expr, value: Expr, *, validate_shape: bool = True, use_locking: bool = False
) -> Facts:
    shape = same_shape(ref, value) if validate_shape else value.shape
    return Facts(same_dtype(ref, value), shape, ref.layout)


@composite(Trait.IGNORES_LAYOUT, Trait.WRITES_LINEARLY, writes="ref", outputs="ref")
def AssignAdd(ref: Expr, value: Expr, *, use_locking: bool = False) -> Expr:
    return ref + value


@composite(Trait.IGNORES_LAYOUT, Trait.WRITES_LINEARLY, writes="var", outputs="var")
def AssignSub(var: Expr, value: Expr, *, use_locking: bool = False) -> Expr:
    return var - value


def _scatter(name: str) -> Definition[Expr]:
    indexes = Indexing.LEADING_AXES if name.startswith("ScatterNd") else Indexing.ONE_AXIS
    combine = name.removeprefix("Scatter").removeprefix("Nd").lower()

    @composite(name=name, writes="var", outputs="var", indexes=indexes)
    def scatter(var: Expr, indices: Integers, updates: Expr, *, use_locking: bool = False) -> Expr:
        if indexes is Indexing.LEADING_AXES:
            return ScatterSlices(var, indices, updates, combine=combine)
        return scattered_rows(var, indices, updates, combine)

    return scatter


ScatterUpdate = _scatter("ScatterUpdate")
ScatterAdd = _scatter("ScatterAdd")
ScatterSub = _scatter("ScatterSub")
ScatterMul = _scatter("ScatterMul")
ScatterDiv = _scatter("ScatterDiv")
ScatterMin = _scatter("ScatterMin")
ScatterMax = _scatter("ScatterMax")
ScatterNdUpdate = _scatter("ScatterNdUpdate")
ScatterNdAdd = _scatter("ScatterNdAdd")
ScatterNdSub = _scatter("ScatterNdSub")
ScatterNdMin = _scatter("ScatterNdMin")
ScatterNdMax = _scatter("ScatterNdMax")


def _alias(optimizer: Definition[tuple[Expr, ...]]) -> Definition[tuple[Expr, ...]]:
    """The same op with a D, which hands on all that it writes, and not only `var`."""
    name, writes = f"{optimizer.name}D", optimizer.options.get("writes", "")
    body: Callable[..., State] = optimizer.function
    return composite(Trait.IGNORES_LAYOUT, name=name, writes=writes, outputs=writes)(body)


@composite(Trait.IGNORES_LAYOUT, writes="var", outputs="var")
def ApplyGradientDescent(var: Expr, alpha: Expr, delta: Expr, *, use_locking: bool = False) -> Expr:
    return var - alpha * delta


@composite(Trait.IGNORES_LAYOUT, writes="var accum", outputs="var")
def ApplyMomentum(
    var: Expr,
    accum: Expr,
    lr: Expr,
    grad: Expr,
    momentum: Expr,
    *,
    use_nesterov: bool = False,
    use_locking: bool = False,
) -> State:
    accum = accum * momentum + grad
    return var - lr * (grad + accum * momentum if use_nesterov else accum), accum


@composite(Trait.IGNORES_LAYOUT, writes="var accum", outputs="var")
def ApplyKerasMomentum(
    var: Expr,
    accum: Expr,
    lr: Expr,
    grad: Expr,
    momentum: Expr,
    *,
    use_locking: bool = False,
    use_nesterov: bool = False,
) -> State:
    accum = accum * momentum - lr * grad
    return var + (accum * momentum - lr * grad if use_nesterov else accum), accum


def _averaged(average: Expr, sample: Expr, decay: Expr | float) -> Expr:
    return average + (sample - average) * (1 - decay)


@composite(Trait.IGNORES_LAYOUT, writes="var m v", outputs="var")
def ApplyAdam(
    var: Expr,
    m: Expr,
    v: Expr,
    beta1_power: Expr,
    beta2_power: Expr,
    lr: Expr,
    beta1: Expr,
    beta2: Expr,
    epsilon: Expr,
    grad: Expr,
    *,
    use_locking: bool = False,
    use_nesterov: bool = False,
) -> State:
    m, v = _averaged(m, grad, beta1), _averaged(v, grad * grad, beta2)
    rate = lr * Sqrt(1 - beta2_power) / (1 - beta1_power)
    direction = _averaged(m, grad, beta1) if use_nesterov else m
    return var - rate * direction / (Sqrt(v) + epsilon), m, v


@composite(Trait.IGNORES_LAYOUT, writes="var accum", outputs="var")
def ApplyAdagrad(
    var: Expr,
    accum: Expr,
    lr: Expr,
    grad: Expr,
    *,
    update_slots: bool = True,
    use_locking: bool = False,
) -> State:
    accum = accum + grad * grad if update_slots else accum
    return var - lr * grad / Sqrt(accum), accum


@composite(Trait.IGNORES_LAYOUT, writes="var accum accum_update", outputs="var")
def ApplyAdadelta(
    var: Expr,
    accum: Expr,
    accum_update: Expr,
    lr: Expr,
    rho: Expr,
    epsilon: Expr,
    grad: Expr,
    *,
    use_locking: bool = False,
) -> State:
    accum = _averaged(accum, grad * grad, rho)
    update = Sqrt(accum_update + epsilon) / Sqrt(accum + epsilon) * grad
    return var - lr * update, accum, _averaged(accum_update, update * update, rho)


@composite(Trait.IGNORES_LAYOUT, writes="var ms mom", outputs="var")
def ApplyRMSProp(
    var: Expr,
    ms: Expr,
    mom: Expr,
    lr: Expr,
    rho: Expr,
    momentum: Expr,
    epsilon: Expr,
    grad: Expr,
    *,
    use_locking: bool = False,
) -> State:
    ms = _averaged(ms, grad * grad, rho)
    mom = mom * momentum + lr * grad / Sqrt(ms + epsilon)
    return var - mom, ms, mom


@composite(Trait.IGNORES_LAYOUT, writes="var ms mom", outputs="var ms mom")
def ApplyRMSPropD(
    var: Expr,
    ms: Expr,
    mom: Expr,
    lr: Expr,
    grad: Expr,
    *,
    rho: float,
    momentum: float,
    epsilon: float,
    use_locking: bool = False,
) -> State:
    return ApplyRMSProp(var, ms, mom, lr, rho, momentum, epsilon, grad)


@composite(Trait.IGNORES_LAYOUT, writes="var mg ms mom", outputs="var")
def ApplyCenteredRMSProp(
    var: Expr,
    mg: Expr,
    ms: Expr,
    mom: Expr,
    lr: Expr,
    rho: Expr,
    momentum: Expr,
    epsilon: Expr,
    grad: Expr,
    *,
    use_locking: bool = False,
) -> State:
    mg, ms = _averaged(mg, grad, rho), _averaged(ms, grad * grad, rho)
    mom = mom * momentum + lr * grad / Sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


ApplyMomentumD = _alias(ApplyMomentum)
ApplyKerasMomentumD = _alias(ApplyKerasMomentum)
ApplyAdamD = _alias(ApplyAdam)
ApplyAdagradD = _alias(ApplyAdagrad)
ApplyAdadeltaD = _alias(ApplyAdadelta)
ApplyCenteredRMSPropD = _alias(ApplyCenteredRMSProp)


def _declare_writers(op_types: str, writes: str) -> None:
    declare(" ".join(f"{name} {name}D" for name in op_types.split()), writes=writes)


_declare_writers(
    "ApplyProximalGradientDescent CountUpTo InplaceIndexAdd StridedSliceAssign",
    writes="var",
)
_declare_writers(
    """ApplyAdagradV2 ApplyAddSign ApplyPowerSign ApplyProximalAdagrad FusedMulApplyMomentum
    SparseApplyAdagrad SparseApplyAdagradV2 SparseApplyMomentum SparseApplyProximalAdagrad""",
    writes="var accum",
)
_declare_writers(
    """ApplyAdaMax ApplyAdagradDA ApplyFtrl ApplyFtrlV2 SparseApplyAdadelta SparseApplyFtrl
    SparseApplyFtrlV2 SparseApplyRMSProp""",
    writes="var first_slot second_slot",
)
_declare_writers("ApplyAdamWithAmsgrad", writes="var m v vhat")
declare(
    "SGD", inputs="parameters gradient rate accum momentum stat", writes="parameters accum stat"
)
declare(
    "BNTrainingUpdate", inputs="x sum square_sum scale offset mean variance", writes="mean variance"
)
