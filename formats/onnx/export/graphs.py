"""Turn the nodes of a graph into ONNX's, in order."""

from collections.abc import Mapping, Sequence

from xdsl.utils.exceptions import VerifyException

from ....dialects.analysis.interface import DEFAULT_VALUE, outputs_of
from ....dialects.analysis.order import topological_order
from ....dialects.analysis.shapes import Shapes
from ....dialects.definitions import Expr, Facts, Misfit, NotKnown, Role, Trait
from ....dialects.definitions.facts import is_small
from ....dialects.definitions.traits import DATAFLOW_CONTROL, INPUTS, VARIABLES
from ....dialects.dtypes import INTEGERS, DType
from ....dialects.frameworks.onnx_conventions import ONNX_BY_DTYPE, OnnxKind
from ....dialects.frameworks.onnx_model_info import ModelInfo
from ....dialects.frameworks.onnx_quantization import ASCEND_OPS
from ....dialects.ir.attributes import DenseAttr
from ....dialects.ir.file_constants import read_file_constant
from ....dialects.ir.graph import GraphOp, graphs_in, inputs_of
from ....dialects.ir.node import NodeOp, Tensor, producer
from ....dialects.targets import target_of
from .constants import with_shape
from .control_flow import BY_ROLE
from .drafts import DraftGraph, DraftNode, DraftValue, NoExport, Port
from .emitter import Emitter, leaf, require
from .framework_ops import write_framework_op
from .patterns.shapes import reshape_to

_ONLY_ORDER = (Role.NO_OP, Role.TRIGGER, Role.OUTPUT)


class Exporter:
    """Makes `graph`. A node without a pattern leaves a stand-in there, or one of `failures`."""

    def __init__(self, root: GraphOp, opset: int) -> None:
        self.graph = DraftGraph(root.graph_name or "main")
        self.out = Emitter(self.graph, opset, target_of(root))
        self.out.is_ascend_quantized = _is_for_atc(root)
        self.failures: list[str] = []
        """Of inputs and of nodes with effects, which count even if no output needs them."""
        self.domains: dict[str, int] = {}
        """The opsets of the FrameworkOps outside the standard domain."""
        self.defaults: dict[DraftValue, DenseAttr] = {}
        self.shapes = Shapes(root)
        self._values: dict[Tensor, DraftValue] = {}
        arguments = {node: self.add_input(self.graph, node) for node in inputs_of(root)}
        for node, value in arguments.items():
            if value.dtype not in ONNX_BY_DTYPE:
                self.failures.append(f"{node.describe()}: it is no tensor of a type that ONNX has")
            if isinstance(default := node.attributes.get(DEFAULT_VALUE), DenseAttr):
                self.defaults[value] = default
        self.graph.outputs = self.results(root, arguments)

    def add_input(self, graph: DraftGraph, node: NodeOp) -> DraftValue:
        facts = self.shapes.facts(node.outputs[0])
        value = DraftValue(node.node_name, facts.dtype, facts.shape)
        # Inference may know a dim by the name of another, which the model's users do not.
        declared = Facts.of(node.outputs[0].type) if graph is self.graph else facts
        graph.inputs.append(Port(node.node_name, value, declared))
        return value

    def results(self, graph: GraphOp, arguments: Mapping[NodeOp, DraftValue]) -> list[Port]:
        """Emit what a graph's outputs need, where the emitter now stands."""
        outputs, ends = outputs_of(graph), graph.net_outputs()
        for node, value in arguments.items():
            self._values[node.outputs[0]] = value
        needed = topological_order([*ends, *[producer(output.value) for output in outputs]])
        in_order = set(needed).__contains__
        for node in topological_order(filter(in_order, graph.nodes())):
            if node not in arguments and node.role not in _ONLY_ORDER:
                self._write(node)
        seen = [x for end in ends for x in self._operands(end)]
        seen = seen or [self._leaf(output.value) for output in outputs]
        pairs = zip(outputs, seen, strict=True)
        return [Port(output.name, self.out.value(x), x) for output, x in pairs]

    def _leaf(self, tensor: Tensor) -> Expr:
        value, facts = self._values[tensor], self.shapes.facts(tensor)
        if value.constant is not None and facts.elements is None and facts.shape == value.shape:
            facts = facts.with_elements(Facts.of(value.constant.type, value.constant).elements)
        if facts.dtype is DType.UNDEFINED:
            facts = facts.with_dtype(value.dtype)
        return leaf(value, facts)

    def _operands(self, node: NodeOp) -> list[Expr]:
        """The data inputs as the node sees them."""
        operands: list[Expr] = []
        for index, tensor in enumerate(node.inputs):
            x = self._leaf(tensor)
            if node.input_ports[node.ports.connected[index]].type is not None:
                view = self.shapes.input_facts(node, index)
                x = leaf(self._in_shape_of(view, x), view)
            operands.append(x)
        return operands

    def _in_shape_of(self, declared: Facts, x: Expr) -> DraftValue:
        """GE drops Reshapes from its edges, and its compiler stores a scalar as a vector of one."""
        dtypes = {declared.dtype, x.dtype} - {DType.UNDEFINED}
        require(len(dtypes) < 2, "it takes the bytes of a tensor for another element type")
        if x.shape is not None and declared.shape is not None and x.shape != declared.shape:
            are_static = x.type.size is not None and declared.type.size is not None
            if are_static or x.rank != declared.rank:
                require(x.size == declared.size, "it sees only a part of a tensor")
                x = reshape_to(self.out, x, declared.dims)
        return self.out.value(x)

    def _write(self, node: NodeOp) -> None:
        declared = list(map(self.shapes.facts, node.outputs))
        try:
            self.out.name = node.node_name
            pairs = zip(declared, node.outputs, self._computed(node), strict=False)
            values = [
                self._in_shape_of(facts, x) if tensor.first_use or not node.is_used else None
                for facts, tensor, x in pairs
            ]
            require(len(values) == len(declared), "it has more outputs than its op")
        except (NoExport, NotKnown, VerifyException) as error:
            cause = error.cause if isinstance(error, Misfit) else str(error)
            values = self._stand_in(node, cause, declared)
        for tensor, facts, value in zip(node.outputs, declared, values, strict=True):
            if value is not None:
                self._values[tensor] = value
                value.dtype = facts.dtype if value.dtype is DType.UNDEFINED else value.dtype
                value.shape = facts.shape if value.constant is None else value.shape

    def _stand_in(
        self, node: NodeOp, cause: str, declared: Sequence[Facts]
    ) -> list[DraftValue | None]:
        failure = f"{node.describe()}: {cause}"
        if not node.is_pure:
            self.failures.append(failure)
        inputs = [self._values.get(tensor) for tensor in node.inputs]
        stand_in = DraftNode(node.node_name, "", inputs, {}, is_verbatim=True, failure=failure)
        return self.out.add(stand_in, [facts.dtype for facts in declared]).outputs

    def _computed(self, node: NodeOp) -> Sequence[Expr]:
        role = node.role
        if role in (Role.CONSTANT, Role.FILE_CONSTANT):
            return [leaf(self.out.constants.value(_data_of(node), node.node_name))]
        require(role not in DATAFLOW_CONTROL, "ONNX has If and Loop, but no dead values or frames")
        require(role not in VARIABLES and not node.written_ports, "ONNX has no variables")
        require(role not in INPUTS, "it stands for no input of its parent")
        if node.op_type == "Assert":
            return []
        operands = self._operands(node)
        if node.fit is not None:
            operands = [*map(_with_symbols, operands, node.fit.settings)]
        self.out.start(node.node_name, operands)
        self.out.only_moves_data = node.has(Trait.MOVES_DATA)
        if node.op_type == "FrameworkOp" and (kind := OnnxKind.parse(node.kind)) is not None:
            return write_framework_op(self, node, kind, operands)
        if role in BY_ROLE and node.is_genuine:
            return BY_ROLE[role](self, node, operands)
        if node.fit is None:
            raise NoExport(node.misfit or f"{node.kind} has no definition")
        return node.fit.apply(operands)


def _is_for_atc(root: GraphOp) -> bool:
    """An ONNX model that has AMCT's ops keeps them."""
    nodes = (node for graph in graphs_in(root) for node in graph.nodes())
    is_onnx = bool(ModelInfo.of(root).opsets)
    return bool(target_of(root)) or (is_onnx and any(x.op_type in ASCEND_OPS for x in nodes))


def _with_symbols(x: Expr, is_setting: bool) -> Expr:
    """What a definition makes of an unknown size can then be traced back to this operand."""
    if is_setting and x.elements is None and x.dtype in INTEGERS and is_small(x.shape):
        return leaf(x.handle, x.with_elements(x.values()))  # pyright: ignore
    return x


def _data_of(node: NodeOp) -> DenseAttr:
    type = node.outputs[0].type
    if node.role is Role.FILE_CONSTANT:
        dense = DenseAttr.of(type, read_file_constant(node))
        dense.verify()
        return dense
    if not isinstance(dense := node.attributes.get("value"), DenseAttr):
        raise NoExport("it has no value")
    is_viewed = type.shape != dense.type.shape and type.size == dense.type.size
    return with_shape(dense, type.shape or ()) if is_viewed else dense
