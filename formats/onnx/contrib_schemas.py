"""The schemas of the ops of onnxruntime and of Ascend that are read. The onnx package has none."""

from functools import lru_cache
from typing import Any

from ...dialects.frameworks.onnx_conventions import OnnxKind
from ...dialects.frameworks.onnx_package import defs
from .signatures import OnnxSignature

_CONTRIB_OPS = {
    "BiasGelu": ("x bias", "y", ""),
    "FastGelu": ("x bias?", "y", ""),
    "Gelu": ("x", "y", ""),
    "QuickGelu": ("x", "y", "alpha"),
    "SkipLayerNormalization": ("x skip gamma beta? bias?", "y mean? rstd? sum?", "epsilon"),
}
"""The inputs, the outputs and the attributes. The patterns have the defaults."""
_HEADS = "num_heads num_key_value_heads input_layout scale_value"
_BAND = "pre_tokens next_tokens sparse_mode inner_precise"
_FUSED_OPS = {
    "NPUAddRmsNorm": ("x1 x2 gamma", "y rstd? x?", "epsilon"),
    "NPUFastGelu": ("x", "y", ""),
    "NPUGeglu": ("x", "y gelu?", ""),
    "NPUGeluV2": ("x", "y", "approximate"),
    "NPUIncreFlashAttention": ("q k v bias? mask? lengths?", "y", _HEADS),
    "NPUPromptFlashAttention": ("q k v bias? mask? lengths? keys?", "y", f"{_HEADS} {_BAND}"),
    "NPURmsNorm": ("x gamma", "y rstd?", "epsilon"),
    "NPURotaryMul": ("x r1 r2", "y", ""),
}
_BY_DOMAIN = {"com.microsoft": _CONTRIB_OPS, "npu": _FUSED_OPS}
_KINDS = {
    **dict.fromkeys(("approximate", "input_layout"), "STRING"),
    **dict.fromkeys(("num_heads", "num_key_value_heads", *_BAND.split()), "INT"),
}
"""The other attributes are floats."""

_FLOATS = ["tensor(float16)", "tensor(bfloat16)", "tensor(float)", "tensor(double)"]


@lru_cache(maxsize=64)
def contrib_signature(kind: OnnxKind) -> OnnxSignature | None:
    if kind.opset != 1 or kind.op_type not in _BY_DOMAIN.get(kind.domain, ()):
        return None
    schema: Any = defs.OpSchema
    kinds = schema.AttrType
    inputs, outputs, names = map(str.split, _BY_DOMAIN[kind.domain][kind.op_type])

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
                schema.Attribute(name, getattr(kinds, _KINDS.get(name, "FLOAT")), required=False)
                for name in names
            ],
        )
    )
