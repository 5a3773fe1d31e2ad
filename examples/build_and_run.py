"""Build a graph, optimize it, check that it computes the same, and run it."""

import numpy as np
from xdsl.context import Context

from xdsl_ge.dialects.ge import GraphBuilder, tensor
from xdsl_ge.interpreters import Session
from xdsl_ge.interpreters.check import check
from xdsl_ge.transforms import Optimize

nhwc, nchw = tensor([1, 2, 2, 3], "f32", "NHWC"), tensor([1, 3, 2, 2], "f32", "NCHW")

g = GraphBuilder("main")
x = g.data("x", nhwc)
there = g.op("TransposeD", "there", [x], nchw, perm=[0, 3, 1, 2])
relu = g.op("Relu", "relu", [there])
back = g.op("TransposeD", "back", [relu], nhwc, perm=[0, 2, 3, 1])
g.output(g.op("Muls", "twice", [back], value=2.0))
module = g.module()

original = module.clone()
print("before:", *[node.kind for node in g.graph.nodes()])
Optimize().apply(Context(), module)
print("after:", *[node.kind for node in g.graph.nodes()])
print(check(original, module))

[y] = Session(module).run({"x": np.arange(-6, 6).reshape(1, 2, 2, 3)})
print("y:", *y.flat)
