"""Run a pass on a graph of expressions, and compare the values before and after."""

import numpy as np
from support import apply_passes

from xdsl_ge.dialects.definitions import constant
from xdsl_ge.dialects.definitions.expressions import leaf_of
from xdsl_ge.dialects.ge import GraphBuilder, root_graphs, tensor
from xdsl_ge.dialects.targets import set_target
from xdsl_ge.interpreters import Session


def weights(*shape, layout="ND", dtype=np.float32):
    """Seeded, positive, and different for each shape."""
    values = np.random.default_rng(shape).uniform(0.5, 1.5, shape)
    return constant(values.astype(dtype), layout=layout)


def kinds_in(module):
    nodes = root_graphs(module)[0].nodes()
    return " ".join(n.kind for n in nodes if n.kind not in ("Data", "Const", "NetOutput"))


def left_by(name, build, *inputs, rtol=1e-4, soc=None):
    """The op types that a pass leaves, or None if they stay. Inputs are types or shapes."""
    g = GraphBuilder()
    types = [tensor(each, "f32") if isinstance(each, list) else each for each in inputs]
    values = [g.data(f"x{index}", type) for index, type in enumerate(types)]
    results = build(*map(leaf_of, values))
    g.output(*(results if isinstance(results, list) else [results]))
    module = g.module()
    if soc:
        set_target(module, soc)
    kinds, before = kinds_in(module), Session(module, input_seed=1).run()
    apply_passes(module, name)
    for old, new in zip(before, Session(module, input_seed=1).run(), strict=True):
        np.testing.assert_allclose(new, old, rtol=rtol, atol=rtol, strict=True)
    return None if kinds_in(module) == kinds else kinds_in(module)
