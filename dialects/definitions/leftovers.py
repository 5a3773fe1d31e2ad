"""Attributes that GE's converters and its compiler leave on nodes of any type, to no effect.

They count only on an op that does not declare them. Those of one op are its definition's `notes`.
"""

from xdsl.ir import Attribute

from ..ir.attributes import DTypeAttr
from ..ir.literals import to_python

_FROM_CONVERTERS = """
    format node_def original_op_names original_type use_cudnn_on_gpu version"""
_COMPILER_HISTORY = """
    fusion_scope has_infered_verified isNeedInfer judge_match_idx lx_fusion_pass need_re_precompile
    no_need_constant_folding partially_supported pass_name_ub support_fixpipe_ability
    to_be_deleted"""
_TYPES_AGAIN = """
    broacast_real_dim_cnt input_src_format_int nc1hwc0_to_nchw nchw_to_nc1hwc0
    output_src_format_int"""
_KERNEL_LAUNCH = """
    bin_file_path customized_op_def funcName json_file_path kernelSo kernel_meta_parent_dir
    local_memory_size opKernelLib op_unique_key ops_json_path ops_path_name_prefix"""
_MEMORY_PLAN = """
    atomic_input_index continuous_input_alloc need_gentask_atomic no_reuse_mem_flag
    sub_node_workspace_info workspaceSize"""

_NAMES = frozenset(
    f"{_FROM_CONVERTERS} {_COMPILER_HISTORY} {_TYPES_AGAIN} {_KERNEL_LAUNCH} {_MEMORY_PLAN}".split()
)

_IDLE_VALUES = {"alpha": 1, "beta": 0, "relu_flag": False}
"""Old kernels compute `alpha * result + beta * output`, and may apply a Relu to that."""


def is_leftover(name: str, attribute: Attribute, is_compiled: bool) -> bool:
    # TensorFlow's `T`, `Tidx` and the like repeat what the element types were at first.
    if name[:1] == "_" or name in _NAMES or isinstance(attribute, DTypeAttr):
        return True
    if name.endswith("_pattern"):  # The kind of a kernel, under the name of its node.
        return True
    return is_compiled and name in _IDLE_VALUES and to_python(attribute) == _IDLE_VALUES[name]
