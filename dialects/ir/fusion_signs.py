"""How a compiled node shows that it does the work of several ops."""

from collections.abc import Mapping

from xdsl.ir import Attribute

from .literals import TRUE, as_int, as_text

DEVICE_KERNEL_NAME = "_kernelname"
"""How the attribute that names a node's device kernel ends. It starts with the node's name."""


def shows_fusion(attrs: Mapping[str, Attribute]) -> bool:
    """Any one sign is enough: compilers of different years leave different ones."""
    for key, value in attrs.items():
        if key == "fusion_scope":
            scope = as_int(value)
            is_sign = scope is not None and scope >= 0  # Unfused nodes get negative scopes.
        elif key.endswith(DEVICE_KERNEL_NAME):
            is_sign = (as_text(value) or "").startswith("te_fused_op")
        elif key == "relu_flag":  # HiAI's converter, which leaves a version, folds a Relu in.
            is_sign = value == TRUE and "version" in attrs
        else:
            is_sign = key == "_is_compiled_fusion_op" and value == TRUE
        if is_sign:
            return True
    return False
