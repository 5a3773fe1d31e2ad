"""The one list of what is known to decide no result.

Whatever is not listed here counts as meaning, whether it is an attribute or stands in `#ge.meta`.
"""

from collections.abc import Mapping
from typing import NamedTuple

from xdsl.ir import Attribute

from ..frameworks.onnx_conventions import MODEL_INFO
from ..origins import ORIGIN_KEYS, meaningful_origin
from .attributes import Descriptor
from .graph import GraphOp
from .literals import to_python
from .node import NodeOp
from .ports import (
    DEVICE_KERNEL_NAME,
    NO_ENTRIES,
    UNSET_TYPE,
    Entries,
    Meta,
    MetaAttr,
    Port,
    meta_parts,
)
from .types import TensorType


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


class Harmless(NamedTuple):
    """What may be ignored on one kind of object."""

    fields: frozenset[str]
    attrs: frozenset[str]
    prefixes: tuple[str, ...] = ()
    defaults: Mapping[str, object] = {}
    """Attributes that say nothing when they have this value."""

    def lists(self, key: str) -> bool:
        return key in self.attrs or key.startswith(self.prefixes)

    def rest(self, meta: MetaAttr | None, attrs: Mapping[str, Attribute] = NO_ENTRIES) -> Meta:
        """What counts of a `#ge.meta`, and of the attributes beside it."""
        fields, in_meta = meta_parts(meta)
        return Meta(
            Entries({key: value for key, value in fields.items() if key not in self.fields}),
            Entries({k: v for k, v in {**in_meta, **attrs}.items() if self._counts(k, v)}),
        )

    def _counts(self, key: str, value: Attribute) -> bool:
        is_default = key in self.defaults and to_python(value) == self.defaults[key]
        return not (is_default or self.lists(key))


_EDGES_AGAIN = "dst_index dst_name input_name src_index src_name is_input_const"
_SPELLING = """
    as_read has_out_attr has_shape input_order layout name placeholder ports_in_descriptors
    unplaced untyped_ports"""
_MEMORY_PLAN = """
    INPUT_IS_VAR OUTPUT_IS_VAR _align_64_bytes_flag _is_connected_to_data _is_connected_to_netoutput
    _op_read_write_index _output_offset_for_buffer_fusion atomic_output_index continuous_input
    continuous_output is_atomic_node output_alignment_vector output_memsize_vector reference
    ub_atomic_params workspace_reuse_flag wspMode continuous_input_alloc no_reuse_mem_flag
    sub_node_workspace_info workspaceSize"""
_ENGINE_AND_SCHEDULE = """
    OwnerGraphIsUnknown _AllShape _aicpu_unknown_shape _aicpu_unknown_shape_type _coretype
    _cube_vector_core_type _cust_aicpu_flag _engine_type _fe_imply_type _fe_is_unknown_graph
    _ge_attr_op_kernel_lib_name _graph_name _is_unknown_shape _lxfusion_engine_name
    _lxfusion_op_kernel_lib_name _session_graph_id _sgt_cube_vector_core_type _unknown_shape
    _unknown_shape_type async_flag core_type_value imply_type is_first_node is_last_node
    topic_type"""
_DEVICE_KERNEL_LAUNCH = """
    _blockdim_index _inter_core_sync _is_n_batch_split _is_op_dynamic_impl _kernel_bin_id
    _kernel_names_prefix _mode_in_args_first_field _no_need_precompile _node_need_compile
    _node_support_dynamic_shape _op_no_tiling _support_blockdim_flag _task_ratio _tbeKernelSize
    atomic_op_para_size input_para_type_list op_para_size optionalInputMode support_dynamicshape
    hardware_sync_betweencore json_file_path op_unique_key opKernelLib optionalOutputMode
    ops_path_name_prefix"""
_COMPILER_HISTORY = """
    LxFusionOptimized _datadump_is_multiop _datadump_original_op_names _datadump_original_op_types
    _format_agnostic _fusion_op_slice_info _is_come_from_const_op _is_custom_op _op_slice_info
    _single_op_ub_pass_name _supported_16in_32out framework_type fusion_failed fusion_scope
    inferred_format isCheckSupported is_preprocessed pass_name has_infered_verified judge_match_idx
    input_src_format_int lx_fusion_pass need_re_precompile output_src_format_int pass_name_ub
    support_fixpipe_ability"""
_SIGNATURE_AGAIN = (
    "_node_def_checksums _op_infer_depends is_input_const t_in_datatype t_out_datatype"
)
_TENSORFLOW_HINTS = "_class _grappler_relax_allocator_constraints _output_shapes _tf_device"

ON_NODES = Harmless(
    _names(f"{_EDGES_AGAIN} {_SPELLING} input_i output_i stream_id workspace workspace_bytes"),
    _names(f"{_MEMORY_PLAN} {_ENGINE_AND_SCHEDULE} {_DEVICE_KERNEL_LAUNCH} {_COMPILER_HISTORY}")
    | _names(f"{_SIGNATURE_AGAIN} {_TENSORFLOW_HINTS}"),
    (
        *("_input_name_", "_output_name_", "_ir_attr_names", "_ir_inputs_", "_ir_outputs_"),
        *("__dynamic_input_", "__dynamic_output_", "_atomic_tbe_", "_atomic_tvm_", "_tbe_kernel_"),
        *("automic_add_", "compile_info_", "globalworkspace_", "tbe_", "tvm_"),
    ),
    {"_is_compiled_fusion_op": False},
)

_FUSION_MEMBERS = ("_datadump_original_op_types", "_datadump_original_op_names", "fusion_scope")
"""With its device kernel's name, these tell what a fused node computes. Harmless elsewhere."""

_ON_PORTS = Harmless(
    _names(f"""{_SPELLING} data_offset device_type input_tensor output_tensor real_dim_cnt
        restated reuse_input reuse_input_index size weight_size"""),
    _names("""_data_visit_distance _is_zero_copy_block _origin_output_tensor_name _pre_op_in_range
        format_for_int infer_format is_end_of_inputmem_lifecycle origin_format_is_set
        need_update_dtype_when_op_checksupport origin_shape_range placement shape_range""")
    | ORIGIN_KEYS,  # `meaningful_origin` brings back those that do not repeat the type.
    ("_datadump_origin_", "_fusion_origin_"),
    {"_fe_group": 1, "_infer_reshape_type": "", "infer_reshape_type": "", "_reshape_type_mask": 0},
)

_ON_GRAPHS = Harmless(
    _names("as_read"),
    _names("""_dynamic_shape_partitioned _fe_single_op_scene _is_graph_inferred _parallel_sharded
        _memory_discontiguous_allocation _pipeline_partitioned _process_node_engine_id
        _session_graph_id hiai_version ir_infershaped label_num memory_size original_op_name_list
        run_count weight_size""")
    | {MODEL_INFO},
    ("globalworkspace_",),
)

_ON_MODELS = Harmless(
    _names("custom_version graph_order name version"),
    _names("""_enable_l1_fusion atc_cmdline atc_version core_type event_num fm framework_type
        host_memory_size host_svm_size huge_stream_list label_num memory_size needCheckCpu
        needCheckTf om_info_list opp_version p2p_memory_size session_id session_scope_memory_size
        stream_num task_index_op_name tasks variable_size weight_size zero_copy_memory_size"""),
    ("task_gen_",),
    {"batch_num": 0},
)


def describes_device_kernel(key: str, attrs: Mapping[str, Attribute]) -> bool:
    """Whether a key is a device kernel's name or pattern. Other patterns are regexes."""
    if key.endswith("_pattern"):
        return any(other.endswith(DEVICE_KERNEL_NAME) for other in attrs)
    return key.endswith(DEVICE_KERNEL_NAME)


def node_meaning(node: NodeOp) -> Meta:
    """The fields and attributes of a node that may decide a result."""
    stored = {**node.meta.data.attrs, **node.attributes} if node.meta else node.attributes
    fields, attrs = ON_NODES.rest(node.meta, node.attributes)
    kept = {key: value for key, value in attrs.items() if not describes_device_kernel(key, stored)}
    if node.is_fused:
        kept |= {
            k: v
            for k, v in stored.items()
            if k in _FUSION_MEMBERS or k.endswith(DEVICE_KERNEL_NAME)
        }
    return Meta(fields, Entries(kept))


def port_meaning(type: TensorType, port: Port) -> Meta:
    """The same for a port or descriptor of this type."""
    fields, attrs = _ON_PORTS.rest(port.meta, port.attrs)
    return Meta(fields, Entries({**attrs, **meaningful_origin(type, port)}))


def descriptors_of(node: NodeOp) -> tuple[list[Descriptor], list[Descriptor]]:
    """Each input port and each output port, with the type that the node sees there."""
    values = iter(node.inputs)
    given = [next(values).type if port.is_set else UNSET_TYPE for port in node.input_ports]
    inputs = zip(given, node.input_ports, strict=True)
    outputs = zip(node.outputs, node.output_ports, strict=True)
    return (
        [Descriptor(port.type or type, port) for type, port in inputs],
        [Descriptor(value.type, port) for value, port in outputs],
    )


def graph_meaning(graph: GraphOp) -> Meta:
    return _ON_GRAPHS.rest(graph.meta, graph.attributes)


def model_meaning(graph: GraphOp) -> Meta:
    return _ON_MODELS.rest(graph.model)
