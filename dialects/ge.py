"""The `ge` dialect: graphs of Huawei's GraphEngine. These are its public names."""

from xdsl.ir import Dialect

from .dtypes import DType
from .ir.attributes import (
    BufferAttr,
    DenseAttr,
    DescriptorAttr,
    DTypeAttr,
    ListAttr,
    NamedAttr,
    WireAttr,
)
from .ir.builder import GraphBuilder
from .ir.declared import (
    DECLARED_OPS,
    AssignOp,
    ConstantMaterializer,
    ConstantOp,
    ConstOp,
    DataOp,
    FrameworkOp,
    GenericOp,
    IdentityOp,
    IfOp,
    MergeOp,
    NetOutputOp,
    NoOp,
    RefIdentityOp,
    StackOp,
    StackPopOp,
    StackPushOp,
    SwitchOp,
    TransDataOp,
    TransposeDOp,
    TransposeOp,
    VariableOp,
    new_node,
)
from .ir.graph import GraphOp, ReturnOp, graphs_in, root_graphs
from .ir.literals import to_attribute, to_python
from .ir.node import NodeOp, Tensor, Token, consumers, producer
from .ir.ports import MetaAttr, Port, PortsAttr
from .ir.types import ControlType, TensorType, tensor

__all__ = [
    "GE", "AssignOp", "ConstOp", "ConstantOp", "DType", "DataOp", "DenseAttr", "FrameworkOp",
    "GenericOp", "GraphBuilder", "GraphOp", "IdentityOp", "IfOp", "MergeOp", "NetOutputOp", "NoOp",
    "NodeOp", "Port", "RefIdentityOp", "ReturnOp", "StackOp", "StackPopOp", "StackPushOp",
    "SwitchOp", "Tensor", "TensorType", "Token", "TransDataOp", "TransposeDOp", "TransposeOp",
    "VariableOp", "consumers", "graphs_in", "new_node", "producer", "root_graphs", "tensor",
    "to_attribute", "to_python",
]  # fmt: skip

GE = Dialect(
    "ge",
    [GraphOp, ReturnOp, GenericOp, *DECLARED_OPS.values()],
    [
        *(TensorType, ControlType, PortsAttr, MetaAttr),
        *(BufferAttr, DenseAttr, DescriptorAttr, DTypeAttr, ListAttr, NamedAttr, WireAttr),
    ],
    [ConstantMaterializer()],
)
