"""Ops that write variables, with TensorFlow's formulas. Each gives the new values of its state."""

from collections.abc import Callable

import numpy as np
from xdsl.utils.exceptions import InterpretationError

from ..arrays import Array
from .elementwise import divide
from .registry import UPDATES, Call, kernel, plain_kernel

State = tuple[Array, ...]


@kernel("Assign", table=UPDATES)
def assign(call: Call, ref: None, value: Array) -> Array:
    return value


@kernel("AssignAdd", table=UPDATES)
def assign_add(call: Call, ref: Array, value: Array) -> Array:
    return ref + value


@kernel("AssignSub", table=UPDATES)
def assign_sub(call: Call, var: Array, value: Array) -> Array:
    return var - value


_SCATTERS: dict[str, Callable[[Array, Array], Array]] = {
    "ScatterUpdate": lambda old, update: update,
    "ScatterAdd": np.add,
    "ScatterSub": np.subtract,
    "ScatterMul": np.multiply,
    "ScatterDiv": divide,
    "ScatterMin": np.minimum,
    "ScatterMax": np.maximum,
}


@plain_kernel(*_SCATTERS, table=UPDATES)
def scatter(call: Call, var: Array, indices: Array, updates: Array) -> Array:
    """Rows are updated in turn, so an index that repeats counts each time."""
    combine, result = _SCATTERS[call.kind], var.copy()
    updates = np.broadcast_to(updates, indices.shape + var.shape[1:])
    for position, row in np.ndenumerate(indices):
        if not 0 <= row < len(var):
            raise InterpretationError(f"index {row} is outside {len(var)} rows")
        result[row] = combine(result[row], updates[position])
    return result


@kernel("ApplyGradientDescent", table=UPDATES)
def gradient_descent(call: Call, var: Array, alpha: Array, delta: Array) -> Array:
    return var - alpha * delta


@kernel("ApplyMomentum", "ApplyMomentumD", table=UPDATES)
def plain_momentum(call: Call, *inputs: Array) -> State:
    var, accum, lr, grad, momentum = inputs
    accum = accum * momentum + grad
    return var - lr * (grad + accum * momentum if call.get("use_nesterov") else accum), accum


@kernel("ApplyKerasMomentum", "ApplyKerasMomentumD", table=UPDATES)
def keras_momentum(call: Call, *inputs: Array) -> State:
    var, accum, lr, grad, momentum = inputs
    accum = accum * momentum - lr * grad
    return var + (accum * momentum - lr * grad if call.get("use_nesterov") else accum), accum


def _averaged(average: Array, sample: Array, decay: Array) -> Array:
    return average + (sample - average) * (1 - decay)


@kernel("ApplyAdam", "ApplyAdamD", table=UPDATES)
def adam(call: Call, *inputs: Array) -> State:
    var, m, v, beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = inputs
    m, v = _averaged(m, grad, beta1), _averaged(v, grad * grad, beta2)
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    direction = _averaged(m, grad, beta1) if call.get("use_nesterov") else m
    return var - rate * direction / (np.sqrt(v) + epsilon), m, v


@kernel("ApplyAdagrad", "ApplyAdagradD", table=UPDATES)
def adagrad(call: Call, var: Array, accum: Array, lr: Array, grad: Array) -> State:
    if call.get("update_slots", True):
        accum = accum + grad * grad
    return var - lr * grad / np.sqrt(accum), accum


@kernel("ApplyAdadelta", "ApplyAdadeltaD", table=UPDATES)
def adadelta(call: Call, *inputs: Array) -> State:
    var, accum, accum_update, lr, rho, epsilon, grad = inputs
    accum = _averaged(accum, grad * grad, rho)
    update = np.sqrt(accum_update + epsilon) / np.sqrt(accum + epsilon) * grad
    return var - lr * update, accum, _averaged(accum_update, update * update, rho)


@kernel("ApplyRMSProp", table=UPDATES)
def rms_prop(call: Call, *inputs: Array) -> State:
    var, ms, mom, lr, rho, momentum, epsilon, grad = inputs
    ms = _averaged(ms, grad * grad, rho)
    mom = mom * momentum + lr * grad / np.sqrt(ms + epsilon)
    return var - mom, ms, mom


@kernel("ApplyRMSPropD", table=UPDATES)
def rms_prop_d(call: Call, var: Array, ms: Array, mom: Array, lr: Array, grad: Array) -> State:
    settings = (np.array(call.require(key), var.dtype) for key in ("rho", "momentum", "epsilon"))
    return rms_prop(call, var, ms, mom, lr, *settings, grad)


@kernel("ApplyCenteredRMSProp", "ApplyCenteredRMSPropD", table=UPDATES)
def centered_rms_prop(call: Call, *inputs: Array) -> State:
    var, mg, ms, mom, lr, rho, momentum, epsilon, grad = inputs
    mg, ms = _averaged(mg, grad, rho), _averaged(ms, grad * grad, rho)
    mom = mom * momentum + lr * grad / np.sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom
