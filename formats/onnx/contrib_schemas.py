"""The schemas of those of onnxruntime's own ops that are read. The onnx package has none."""

from functools import lru_cache
from typing import Any

from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.onnx_package import defs
from .signatures import OnnxSignature

_PORTS_AND_FLOATS = {
    "BiasGelu": ("x bias", "y", ""),
    "FastGelu": ("x bias?", "y", ""),
    "Gelu": ("x", "y", ""),
    "QuickGelu": ("x", "y", "alpha"),
    "SkipLayerNormalization": ("x skip gamma beta? bias?", "y mean? rstd? sum?", "epsilon"),
}
"""The inputs, the outputs and the float attributes. The patterns have the defaults."""

_FLOATS = ["tensor(float16)", "tensor(bfloat16)", "tensor(float)", "tensor(double)"]


@lru_cache(maxsize=64)
def contrib_signature(kind: OnnxKind) -> OnnxSignature | None:
    if (kind.domain, kind.opset) != ("com.microsoft", 1) or kind.op_type not in _PORTS_AND_FLOATS:
        return None
    schema: Any = defs.OpSchema
    inputs, outputs, floats = map(str.split, _PORTS_AND_FLOATS[kind.op_type])

    def port(name: str) -> Any:
        options = schema.FormalParameterOption
        option = options.Optional if name.endswith("?") else options.Single
        return schema.FormalParameter(name.rstrip("?"), "T", param_option=option)

    return OnnxSignature(
        schema(
            kind.op_type,
            kind.domain,
            kind.opset,
            inputs=list(map(port, inputs)),
            outputs=list(map(port, outputs)),
            type_constraints=[("T", _FLOATS, "")],
            attributes=[
                schema.Attribute(name, schema.AttrType.FLOAT, required=False) for name in floats
            ],
        )
    )
