"""An ONNX node as expressions: by a pattern, as its alias, or by the function that defines it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from ....dialects.definitions import Expr, Misfit, NotKnown, constant, definition_of, expect
from ....dialects.dtypes import PLAIN, DType
from ....dialects.frameworks.onnx_conventions import STANDARD_DOMAIN, OnnxKind, without_opset
from ....dialects.frameworks.onnx_package import (
    AttributeProto,
    FunctionProto,
    NodeProto,
    TypeProto,
    defs,
)
from ....dialects.frameworks.onnx_quantization import ASCEND_OPS
from ..aliases import ALIAS_BY_ONNX_TYPE
from ..attributes import constant_value, kind_of, python_value
from ..contrib_schemas import contrib_signature
from ..inference import BODIES, type_proto
from ..signatures import OnnxSignature, signature_of
from ..tensors import TensorReader
from .quantization import ascend_op
from .registry import IMPORT_PATTERNS, ImportContext, ImportPattern

_COMPUTED_IN = PLAIN | {DType.BF16}
_NEED_NO_ELEMENT_TYPE = frozenset({
    "Abs", "Add", "Cast", "Concat", "Div", "Erf", "Exp", "Flatten", "Gather", "Identity", "Log",
    "MatMul", "Mul", "Neg", "Relu", "Reshape", "Shape", "Sigmoid", "Slice", "Softmax", "Split",
    "Sqrt", "Squeeze", "Sub", "Tanh", "Transpose", "Unsqueeze",
})  # fmt: skip
"""These are read and written alike for all types, so they may stand between two unknown ops."""
_OLDEST_ALIAS_OPSET = 7
"""Before it, an alias differed only by attributes such as `broadcast`, which no pattern honours."""

Operands = Sequence[Expr | None]
Results = Sequence[Expr | None]
"""One for each output of the node, with None for one that nothing reads."""


def translated(
    kind: OnnxKind,
    node: NodeProto,
    operands: Operands,
    context: ImportContext,
    tensors: TensorReader,
) -> Results | None:
    """None if GE's ops are not known to give what the node gives."""
    if kind.is_standard and kind.op_type in ASCEND_OPS and len(context.outputs) == 1:
        with suppress(Misfit, NotKnown):
            given = {each.name: python_value(each, tensors) for each in node.attribute}
            return [ascend_op(kind.op_type, operands, given)]
    signature = signature_of(kind) if kind.is_standard else contrib_signature(kind)
    if signature is None or kind.opset > defs.onnx_opset_version():
        return None
    if not kind.is_standard and not signature.takes(node):
        return None
    others = {x.dtype for x in operands if x is not None} - _COMPUTED_IN
    if others and not (others == {DType.UNDEFINED} and kind.op_type in _NEED_NO_ELEMENT_TYPE):
        return None
    if any(signature.attribute_kinds.get(each.name) != kind_of(each) for each in node.attribute):
        return None
    name = kind.op_type if kind.is_standard else without_opset(str(kind))
    patterns = (*IMPORT_PATTERNS.get(name, ()), *_as_alias(name))
    for pattern in (each for each in patterns if each.first_opset <= kind.opset):
        with suppress(Misfit, NotKnown):
            results = _applied(pattern, signature, node, operands, context, tensors)
            return _used_results(results, signature, operands, context)
    if kind.op_type in BODIES:
        with suppress(Misfit, NotKnown):
            results = _expanded(kind, signature, node, operands, tensors)
            return _used_results(results, signature, operands, context)
    return None


def _as_alias(op_type: str) -> Iterator[ImportPattern]:
    if (alias := ALIAS_BY_ONNX_TYPE.get(op_type)) and (op := definition_of(alias.ge_type)):

        def translate(context: ImportContext, *operands: Expr, **attributes: Any) -> Expr:
            return op(*operands, **{alias.attributes[name]: v for name, v in attributes.items()})

        since = 1 if alias.first_opset == _OLDEST_ALIAS_OPSET else alias.first_opset
        yield ImportPattern(translate, since, None, frozenset(alias.attributes))


def _applied(
    pattern: ImportPattern,
    signature: OnnxSignature,
    node: NodeProto,
    operands: Operands,
    context: ImportContext,
    tensors: TensorReader,
) -> Results:
    given, defaults = list(operands), signature.defaults
    while given and given[-1] is None:
        given.pop()
    expect(pattern.inputs is None or len(given) <= pattern.inputs, "it has other inputs")
    expect(signature.required <= {each.name for each in node.attribute}, "it lacks an attribute")
    values = {name: python_value(each, tensors) for name, each in defaults.items()}
    for each in node.attribute:
        value = python_value(each, tensors)
        expect(each.name in pattern.attributes or value == values.get(each.name), "it is unusual")
        values[each.name] = value
    honoured = {name: value for name, value in values.items() if name in pattern.attributes}
    results = pattern.translate(context, *given, **honoured)
    return [results] if isinstance(results, Expr) else results


def _used_results(
    results: Results, signature: OnnxSignature, operands: Operands, context: ImportContext
) -> Results:
    """A definition that needs an unknown rank tells no element type, but ONNX's schema may."""
    used = [results[i] if i < len(results) and context.uses(i) else None for i in context.outputs]
    for index, result in enumerate(used):
        expect(result is not None or not context.uses(index), f"it gives no output {index}")
        if result is not None and result.dtype is DType.UNDEFINED:
            like = signature.input_typed_like(index)
            if like is not None and (operand := operands[like]) is not None:
                result.dtype = operand.dtype
    return used


def _expanded(
    kind: OnnxKind,
    signature: OnnxSignature,
    node: NodeProto,
    operands: Operands,
    tensors: TensorReader,
) -> Results:
    """The body of a function op, if all of it is in GE's ops."""
    body = _function_body(kind, signature, node, operands)
    opset = next((each.version for each in body.opset_import if not each.domain), kind.opset)
    attributes = {**signature.defaults, **{each.name: each for each in node.attribute}}
    expect("softcap" not in attributes or attributes["softcap"].f >= 0, "onnxruntime ignores it")
    values = dict(zip(body.input, operands, strict=False))
    read = {*body.output, *(name for inner in body.node for name in inner.input)} - {""}
    for inner in body.node:
        _bind_attributes(inner, attributes)
        if inner.op_type == "Constant":
            expect(inner.attribute, "a constant of its body has no value")
            values[inner.output[0]] = constant(constant_value(inner.attribute[0], tensors))
            continue
        inner_kind = OnnxKind(inner.domain or STANDARD_DOMAIN, opset, inner.op_type)
        context = ImportContext(opset, [name in read for name in inner.output])
        results = translated(inner_kind, inner, [*map(values.get, inner.input)], context, tensors)
        if results is None:
            raise Misfit(f"GE has no op for the {inner.op_type} in its body")
        values.update(zip(inner.output, results, strict=True))
    return [*map(values.get, body.output)]


def _function_body(
    kind: OnnxKind, signature: OnnxSignature, node: NodeProto, operands: Operands
) -> FunctionProto:
    schema: Any = signature.schema
    fixed = [each for each in schema.function_opset_versions if each <= kind.opset]
    typed = [
        each for each in schema.context_dependent_function_opset_versions if each <= kind.opset
    ]
    body = b""
    if fixed:
        body = schema.get_function_with_opset_version(max(fixed))
    elif typed:
        types = [(TypeProto() if x is None else type_proto(x)) for x in operands]
        with suppress(ValueError, RuntimeError):  # ONNX finds the node invalid.
            body = schema.get_context_dependent_function_with_opset_version(
                max(typed), node.SerializeToString(), [each.SerializeToString() for each in types]
            )
    expect(body, "it is no function")
    return FunctionProto.FromString(body)


def _bind_attributes(node: NodeProto, given: Mapping[str, AttributeProto]) -> None:
    """Put the caller's attributes in the place of references to them."""
    for attribute in list(node.attribute):
        name, reference = attribute.name, attribute.ref_attr_name
        if reference in given:
            attribute.CopyFrom(given[reference])
            attribute.name = name
        elif reference:
            node.attribute.remove(attribute)
