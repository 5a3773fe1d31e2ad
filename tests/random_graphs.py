"""Seeded random graphs that run, and whose results do not depend on the schedule."""

import functools
import random

import numpy as np
from invariants import ends_of, name_of

from xdsl_ge.dialects.dtypes import DType
from xdsl_ge.dialects.ir.builder import GraphBuilder
from xdsl_ge.dialects.ir.layouts import perm_between, permute
from xdsl_ge.dialects.ir.node import producer
from xdsl_ge.dialects.ir.types import tensor
from xdsl_ge.interpreters import Session

FLAG, COUNT, SCALAR = tensor([], "bool"), tensor([], "i32"), tensor([], "f32")
UNRANKED = tensor(None, "f32")
VARIABLES = ("w", "v", "m", "kernel")
UNARY = ("Relu", "Neg", "Abs", "Tanh", "Sigmoid")
BINARY = ("Add", "Sub", "Mul", "Maximum")


def random_module(seed, pieces=8, only=None, names_outputs=None):
    """A verified module with one graph. Equal seeds give equal graphs.

    `only` names the one kind of piece to draw. Unless told, most graphs name their outputs.
    """
    return _Generator(seed).module(pieces, only, names_outputs)


def outcome(module, input_seed=0, schedule_seed=None, like=None):
    """The outputs of one run by position, and then the variables by name.

    Where a graph names no outputs, its ends are fetched, or those of the module `like`.
    """
    session = Session(module, input_seed=input_seed, schedule_seed=schedule_seed)
    rng = np.random.default_rng(input_seed)
    shape = next(n for n in session.graph.nodes() if n.node_name == "x").outputs[0].type.shape
    # A variable that nothing touches may be pruned, and then counts as unchanged.
    initial = {name: rng.standard_normal(shape, np.float32) for name in VARIABLES}
    for name in initial.keys() & {node.node_name for node in session.graph.nodes()}:
        session.set_variable(name, initial[name])
    inputs = {"unranked": rng.standard_normal(shape, np.float32), "dirty": _dirty(shape, rng)}
    fetches, ends = None, []
    if not session.graph.has_outputs():
        ends = ends_of((like or module).ops.first)
        fetches = [name_of(value) for node in ends for value in node.outputs]
        # A variable ref is no end, but its write must happen.
        ends += [
            node
            for node in session.graph.nodes()
            if node.op_type == "Variable" and node.inputs and not node.is_used
        ]
    results = session.run(inputs, fetches, [node.node_name for node in ends])
    return dict(enumerate(results)) | initial | session.variables()


def _dirty(shape, rng):
    """An image in NC1HWC0 with NaN, infinities and numbers in its padding."""
    n, c, h, w = shape
    packed = rng.standard_normal((n, -(-c // 16), h, w, 16), np.float32)
    padding = packed[:, -1, :, :, (c - 1) % 16 + 1 :]
    padding[...] = rng.choice([np.nan, np.inf, -np.inf, 7], padding.shape)
    return packed


def same_outcome(first, second):
    return first.keys() == second.keys() and all(
        (a.shape, a.dtype) == (b.shape, b.dtype) and np.allclose(a, b, 1e-6, 0, equal_nan=True)
        for a, b in ((first[key], second[key]) for key in first)
    )


class _Variable:
    """A variable, with the accesses that the next one must wait for."""

    def __init__(self, ref):
        self.declared = self.ref = ref
        self.last_write, self.reads = [], []


class _Generator:
    """Each piece takes values of the type `image` from the pool, and gives a new one."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.g, self.count = GraphBuilder(), 0
        # A square image hides a wrong perm, and 16 channels need no padding.
        self.image = tensor([2, rng.choice([3, 16, 20]), 2, rng.choice([2, 3])], "f32", "NCHW")
        n, c, h, w = self.image.shape
        self.packed = tensor([n, -(-c // 16), h, w, 16], "f32", "NC1HWC0")
        self.pool = [self.g.data(name, self.image) for name in "xy"]
        self.flags = [self.g.data(name, FLAG) for name in "pq"]
        self.dirty = self.g.data("dirty", self.packed)
        self.unranked = self.g.data("unranked", UNRANKED)
        # Only conversions read the kernel, so that it can be stored converted.
        *self.variables, self.kernel = (
            _Variable(self.g.variable(n, self.image)) for n in VARIABLES
        )
        self.extra_outputs = []

    def module(self, pieces, only, names_outputs):
        makers = [
            *(self.write, self.momentum, self.read, self.branch, self.loop, self.conditional),
            *(self.stack, self.transposed_pack, self.layout_cluster, self.packed_variable),
            *(self.write, self.arithmetic, self.clutter, self.duplicate, self.empty, self.folded),
            *(
                self.kernel_update,
                self.dirty_padding,
                self.conversions_apart,
                self.uniform_constant,
            ),
            *(self.unit_transpose, self.unknown_rank),
        ]
        for _ in range(pieces):
            self.pool.append((getattr(self, only) if only else self.rng.choice(makers))())
        if not (self.rng.random() < 0.75 if names_outputs is None else names_outputs):
            return self.g.module()
        ends = [v for v in self.pool[2:] if not v.first_use and self.rng.random() < 0.9]
        outputs = dict.fromkeys([*ends, self.pool[-1], *self.extra_outputs])
        self.g.output(
            *outputs, after=[node for v in (*self.variables, self.kernel) for node in v.last_write]
        )
        return self.g.module()

    # Small parts

    def name(self, stem):
        self.count += 1
        return f"{stem}_{self.count}"

    def op(self, kind, inputs, type=None, **options):
        return self.g.op(kind, self.name(kind.lower()), inputs, type, **options)

    def node(self, kind, inputs, outputs, **options):
        return self.g.node(kind, self.name(kind.lower()), inputs, outputs, **options)

    def value(self):
        return self.rng.choice(self.pool[-4:])

    def constant(self, type):
        return self.literal(type, *(self.rng.randint(-8, 8) / 4 for _ in range(type.size)))

    def literal(self, type, *numbers):
        return self.g.const(self.name("const"), type, numbers)

    def unary(self, value, **options):
        return self.op(self.rng.choice(UNARY), [value], **options)

    def binary(self, first, second):
        return self.op(self.rng.choice(BINARY), self.rng.sample([first, second], 2), first.type)

    def convert(self, value, type):
        layouts = {"src_format": value.type.layout, "dst_format": type.layout}
        return self.op("TransData", [value], type, **layouts)

    def reshape(self, value, type):
        shape = self.literal(tensor([len(type.shape)], "i32"), *type.shape)
        return self.op("Reshape", [value, shape], type)

    def corner(self, value, shape):
        return self.op(
            "SliceD", [value], self.image.replace(shape), offsets=[0] * 4, size=list(shape)
        )

    def maybe_output(self, value, chance=0.3):
        if self.rng.random() < chance:
            self.extra_outputs.append(value)
        return value

    def transpose(self, value, layout):
        perm = perm_between(value.type.layout, layout)
        type = tensor(permute(value.type.shape, perm), "f32", layout)
        if self.rng.random() < 0.7:
            return self.op("TransposeD", [value], type, perm=list(perm))
        return self.op("Transpose", [value, self.literal(tensor([4], "i32"), *perm)], type)

    # Pure work

    def arithmetic(self):
        return self.unary(self.binary(self.value(), self.value()))

    def folded(self):
        constant = self.binary(self.constant(self.image), self.unary(self.constant(SCALAR)))
        return self.binary(self.value(), constant)

    def duplicate(self):
        kind, inputs = self.rng.choice(BINARY), [self.value(), self.value()]
        return self.op("Add", [self.op(kind, inputs), self.unary(self.op(kind, inputs))])

    def clutter(self):
        """Casts, reshapes, identities and control edges, most of which change nothing."""
        value = source = self.value()
        if self.rng.random() < 0.6:
            dtype = self.rng.choice(["f16", "f64"])
            value = self.op("Cast", [value], tensor(self.image.shape, dtype, "NCHW"))
            value = self.op("Cast", [value], self.image)
        if self.rng.random() < 0.6:
            for type in (tensor([self.image.size], "f32"), self.image):
                value = self.reshape(value, type)
        waits = self.node("NoOp", [], [], after=[producer(self.value())])
        return self.op("Identity", [value], after=[waits, producer(source)])

    def empty(self):
        nothing = self.corner(self.value(), (0, *self.image.shape[1:]))
        if self.rng.random() < 0.3:
            self.extra_outputs.append(self.unary(nothing))
        if self.rng.random() < 0.5:
            nothing = self.unary(nothing)
        parts = self.rng.sample([nothing, self.value()], 2)
        return self.op("ConcatD", parts, self.image, concat_dim=0, N=2)

    # Layouts

    def transposed_pack(self):
        last = self.unary(self.transpose(self.value(), "NHWC"))
        first = self.transpose(last, "NCHW")
        if self.rng.random() < 0.3:
            self.pool.append(first)
        packed = self.convert(first, self.packed)
        if self.rng.random() < 0.3:  # Its padding is then seen.
            self.extra_outputs.append(self.unary(packed))
        return self.convert(packed, self.image)

    def layout_cluster(self):
        """Elementwise work between a conversion and its inverse."""
        is_packed = self.rng.random() < 0.5

        def enter():
            if is_packed:
                return self.convert(self.unary(self.convert(self.value(), self.packed)), self.image)
            return self.transpose(self.value(), "NHWC")

        values = [enter()]
        type = values[0].type
        channels = tuple(
            dim if axis == "C" else 1 for axis, dim in zip(type.layout, type.shape, strict=True)
        )
        operands = [
            enter,
            lambda: self.unary(self.rng.choice(values)),
            lambda: self.constant(self.rng.choice([SCALAR, type, type.replace(channels)])),
        ]
        for _ in range(self.rng.randint(0, 3)):
            values.append(self.binary(values[-1], self.rng.choice(operands)()))
        if not is_packed:
            return self.transpose(values[-1], "NCHW")
        packed = self.maybe_output(self.convert(values[-1], self.packed))
        return self.convert(self.unary(packed), self.image)

    def dirty_padding(self):
        """Unpacking and packing again clears padding that is not finite."""
        packed = self.dirty
        if self.rng.random() < 0.5:
            positive = self.op("Sigmoid", [self.op("Tanh", [self.value()])])
            packed = self.op("Log", [self.convert(positive, self.packed)])
        carrier = self.rng.choice([None, "Identity", "StopGradient", "enclosed", "enclosed"])
        if carrier == "enclosed":
            packed = self.enclosed(packed, self.packed, lambda value: self.op("Neg", [value]))
        elif carrier:
            packed = self.op(carrier, [packed])
        value = self.convert(packed, self.image)
        if self.rng.random() < 0.8:  # Zeros in the factor's padding would clear finite padding.
            channels = self.image.replace((1, self.image.shape[1], 1, 1))
            value = self.op("Mul", [value, self.constant(self.rng.choice([channels, self.image]))])
        if self.rng.random() < 0.3:
            value = self.binary(value, self.constant(SCALAR))
        packed = self.maybe_output(self.convert(value, self.packed), 0.9)
        return self.convert(self.unary(packed), self.image)

    def conversions_apart(self):
        """A conversion and its inverse, of which a call or a branch holds one, both or neither."""
        last = self.image.replace(permute(self.image.shape, (0, 2, 3, 1)), layout="NHWC")
        there = self.rng.choice([self.packed, last])
        change = self.convert if there is self.packed else lambda v, t: self.transpose(v, t.layout)
        steps = [lambda v: change(v, there), self.unary, lambda v: change(v, self.image)]
        start = self.rng.randrange(3)
        stop = self.rng.randint(start + 1, 3)

        def through(part):
            return lambda value: functools.reduce(lambda v, step: step(v), part, value)

        value = through(steps[:start])(self.value())
        value = self.enclosed(value, self.image if stop == 3 else there, through(steps[start:stop]))
        return through(steps[stop:])(self.maybe_output(value))

    def uniform_constant(self):
        """A constant of one number, without which the result would be smaller."""
        small = self.corner(self.value(), [self.rng.choice([1, dim]) for dim in self.image.shape])
        number = self.rng.choice([0, 1, 0.5])
        operands = [small, self.literal(self.image, *[number] * self.image.size)]
        value = self.op(self.rng.choice(BINARY), self.rng.sample(operands, 2), self.image)
        if self.rng.random() < 0.5:
            there = self.maybe_output(self.transpose(value, "NHWC"))
            return self.binary(self.value(), self.transpose(self.unary(there), "NCHW"))
        packed = self.maybe_output(self.convert(value, self.packed), 0.7)
        return self.convert(self.unary(packed), self.image)

    def unit_transpose(self):
        """A transpose that moves no byte, but changes how its value broadcasts."""
        row = self.corner(self.value(), (1, 1, 1, 2))
        column = self.op("TransposeD", [row], self.image.replace((1, 1, 2, 1)), perm=[0, 1, 3, 2])
        self.maybe_output(self.op("Sub", [column, row], self.image.replace((1, 1, 2, 2))), 0.7)
        return self.op(self.rng.choice(BINARY), [self.value(), self.maybe_output(column)])

    def unknown_rank(self):
        """Nodes that could go, if they did not hide or reveal a shape."""
        value = self.rng.choice([self.unranked, self.value()])
        steps = [
            lambda v: self.op("Identity", [v], UNRANKED),
            lambda v: self.op(
                "Cast", [self.op("Cast", [v], UNRANKED.replace(dtype=DType.DOUBLE))], UNRANKED
            ),
            lambda v: self.op("Cast", [v], UNRANKED),
            lambda v: self.op(self.rng.choice(BINARY), [v, self.value()], UNRANKED),
        ]
        for step in self.rng.choices(steps, k=self.rng.randint(1, 3)):
            value = self.maybe_output(step(value))
        return self.unary(self.reshape(value, self.image))

    # Variables

    def reading(self, variable, kind, type, **attributes):
        source = self.rng.choice([variable.declared, variable.ref])
        value = self.op(kind, [source], type, after=variable.last_write, **attributes)
        variable.reads.append(producer(value))
        return value

    def read(self):
        kind = self.rng.choice(["Identity", "Neg"])
        return self.reading(self.rng.choice(self.variables), kind, self.image)

    def packed_variable(self):
        layouts = {"src_format": "NCHW", "dst_format": "NC1HWC0"}
        packed = self.reading(self.rng.choice(self.variables), "TransData", self.packed, **layouts)
        return self.convert(self.unary(packed), self.image)

    def kernel_update(self):
        """Conversions read the kernel. An Assign or a variable ref may then write it."""
        kernel, layouts = self.kernel, {"src_format": "NCHW", "dst_format": "NC1HWC0"}
        count = self.rng.randint(1, 2)
        reads = [self.reading(kernel, "TransData", self.packed, **layouts) for _ in range(count)]
        result = self.convert(self.binary(reads[0], self.unary(reads[-1])), self.image)
        value = self.rng.choice([result, self.unary(result), self.constant(self.image)])
        after, writer = self.accesses(kernel), self.rng.choice(["assign", "ref", None])
        if writer == "assign":
            after = [self.assign(kernel.declared, value, after)]
        elif writer == "ref":
            ref = self.op("Variable", [value], after=after, ref_var_src_var_name="kernel")
            after = [producer(ref)]
        kernel.last_write = after
        return self.unary(result)

    def accesses(self, *variables):
        """What a write must wait for. The caller says what the last write is then."""
        nodes = [node for v in variables for node in (*v.last_write, *v.reads)]
        for variable in variables:
            variable.reads = []
        return list(dict.fromkeys(nodes))

    def assign(self, ref, value, after=()):
        kind = self.rng.choice(["Assign", "AssignAdd"])
        return self.node(kind, {"ref": ref, "value": value}, {"ref": self.image}, after=after)

    def write(self):
        variable = self.rng.choice(self.variables)
        for _ in range(self.rng.randint(1, 3)):
            after, ref = self.accesses(variable), self.rng.choice([variable.declared, variable.ref])
            after = [node for node in after if node is not producer(ref)]
            writer = self.assign(ref, self.value(), after)
            variable.ref, variable.last_write = writer.outputs[0], [writer]
        return self.reading(variable, "Identity", self.image)

    def momentum(self):
        variable, accumulator = self.rng.sample(self.variables, 2)
        inputs = {"var": variable.ref, "accum": accumulator.ref, "lr": self.literal(SCALAR, 0.5)}
        inputs |= {"grad": self.value(), "momentum": self.literal(SCALAR, 0.75)}
        after = self.accesses(variable, accumulator)
        writer = self.node("ApplyMomentum", inputs, {"var": self.image}, after=after)
        variable.ref = writer.outputs[0]
        variable.last_write = accumulator.last_write = [writer]
        return self.reading(accumulator, "Identity", self.image)

    def stack(self):
        handle = self.op("Stack", [], tensor([], "resource"))
        key = self.name("stack")
        push = self.g.node("StackPush", f"{key}/StackPush", [handle, self.value()], [self.image])
        # Not the edge itself, which the stack passes add and remove.
        pushed = self.node("NoOp", [], [], after=[push])
        return self.g.op("StackPop", f"{key}/StackPop", [handle], self.image, after=[pushed])

    # Control flow

    def condition(self):
        if self.rng.random() < 0.3:
            return self.literal(FLAG, self.rng.random() < 0.5)
        return self.rng.choice(self.flags)

    def enclosed(self, value, type, body):
        """`body(value)`, inside a call, in both branches of an If, or behind a Switch."""
        kind = self.rng.choice(["PartitionedCall", "If", "Switch"])
        if kind == "Switch":
            sides = self.node(kind, [value, self.condition()], [value.type] * 2).outputs
            return self.node("Merge", [*map(body, sides)], [type, COUNT]).outputs[0]
        inputs = [self.condition(), value] if kind == "If" else [value]
        outer, subgraphs = self.g, []
        for _ in inputs:
            self.g = GraphBuilder(self.name("body"))
            subgraphs.append(self.g.output(body(self.g.data(self.name("argument"), value.type))))
        self.g = outer
        return self.node(kind, inputs, [type], subgraphs=subgraphs).outputs[0]

    def branch(self):
        variable = self.rng.choice([None, *self.variables])
        after = self.accesses(variable) if variable else []
        inputs = [self.value(), self.condition()]
        sides = list(self.node("Switch", inputs, [self.image] * 2, after=after).outputs)
        side = self.rng.randrange(2)
        if variable:
            sides[side] = self.assign(variable.declared, sides[side]).outputs[0]
        else:
            sides[side] = self.binary(sides[side], self.value())
        if self.rng.random() < 0.5:
            sides[1 - side] = self.unary(sides[1 - side])
        merge = self.node("Merge", sides, [self.image, COUNT])
        if variable:
            variable.last_write = [merge]
        return merge.outputs[0]

    def loop(self):
        frame, variable = self.name("frame"), self.rng.choice([None, None, *self.variables])

        def enter(value, is_constant, kind="Enter", after=()):
            return self.op(kind, [value], after=after, frame_name=frame, is_constant=is_constant)

        limit, one = (enter(self.literal(COUNT, n), True) for n in (self.rng.randint(0, 3), 1))
        after = self.accesses(variable) if variable else []
        starts = [
            enter(value, False, after=after) for value in (self.literal(COUNT, 0), self.value())
        ]
        merges = [self.node("Merge", [start, start], [start.type, COUNT]) for start in starts]
        heads = [merge.outputs[0] for merge in merges]
        goes_on = self.op("LoopCond", [self.op("Less", [heads[0], limit], FLAG)])
        switches = [self.node("Switch", [v, goes_on], [v.type] * 2).outputs for v in heads]
        body = self.unary(self.binary(switches[1][1], enter(self.value(), True)))
        if variable:
            ref = enter(variable.declared, True, "RefEnter")
            body = self.unary(self.assign(ref, body).outputs[0])
        for merge, value in zip(merges, (self.op("Add", [switches[0][1], one]), body), strict=True):
            merge.operands[1] = self.op("NextIteration", [value])
        result = self.op("Exit", [switches[1][0]])
        if variable:
            variable.last_write = [producer(result)]
        return result

    def conditional(self):
        outer, subgraphs = self.g, []
        for side in ("then", "else"):
            self.g = GraphBuilder(self.name(side))
            first, second = (self.g.data(self.name("argument"), self.image) for _ in range(2))
            result = self.binary(self.unary(first), second)
            if self.rng.random() < 0.3:
                result = self.transpose(self.transpose(result, "NHWC"), "NCHW")
            subgraphs.append(self.rng.choice([self.g.output, self.g.returns])(result))
        self.g = outer
        inputs = [self.condition(), self.value(), self.value()]
        return self.node("If", inputs, [self.image], subgraphs=subgraphs).outputs[0]
