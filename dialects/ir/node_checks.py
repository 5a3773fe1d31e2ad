"""What the verifier asks of a node's edges and region. The caller says which node it is."""

from xdsl.ir import Operation, OpResult
from xdsl.utils.exceptions import VerifyException

from .ports import PortsAttr
from .types import ControlType, TensorType
from .wiring import operands_of, type_of


def verify_edges(node: Operation, ports: PortsAttr) -> None:
    block, operands = node.parent, operands_of(node)
    data_count, outputs = len(ports.connected), ports.data.outputs
    for index, value in enumerate(operands):
        if not isinstance(value, OpResult) or value.op.parent is not block:
            raise VerifyException(f"operand {index} is not the result of a node of this graph")
        if type(type_of(value)) is not (TensorType if index < data_count else ControlType):
            wanted = "a tensor" if index < data_count else "a control token"
            raise VerifyException(f"operand {index} must be {wanted}, not {value.type}")
    if len(operands) < data_count:
        raise VerifyException(f"{data_count} ports are set, for {len(operands)} operands")
    if [*map(type, map(type_of, node.results))] != [TensorType] * len(outputs) + [ControlType]:
        raise VerifyException(f"results must be {len(outputs)} tensors, then a control token")
    for port in outputs:
        if port.type is not None or not port.is_set:
            raise VerifyException("an output port cannot be unset or have a type of its own")


def verify_subgraph_region(node: Operation) -> None:
    blocks = [block for region in node.regions for block in region.blocks]
    if len(blocks) != 1 or {op.name for op in blocks[0].ops} != {"ge.graph"}:
        raise VerifyException("its region must hold one or more ge.graph ops, and nothing else")


def at_least(count: int) -> range:
    return range(count, 2**62)


def expect_within(op_type: str, count: int, allowed: int | range, noun: str) -> None:
    is_allowed = count in allowed if isinstance(allowed, range) else count == allowed
    if not is_allowed:
        raise VerifyException(f"{op_type} takes {_amount(allowed, noun)}, not {count}")


def _amount(allowed: int | range, noun: str) -> str:
    if isinstance(allowed, int):
        return f"{allowed} {noun}{'' if allowed == 1 else 's'}"
    if allowed == at_least(allowed.start):
        return f"at least {_amount(allowed.start, noun)}"
    return f"{allowed.start} or {_amount(allowed[-1], noun)}"
