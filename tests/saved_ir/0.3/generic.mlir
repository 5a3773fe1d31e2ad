"builtin.module"() ({
  "ge.graph"() <{graph_name = "图", graph_meta = #ge.meta<{input = ["x:0"]}, {onnx_model = #ge.named<"" {fields = #ge.named<"" {ir_version = 8}>, metadata = #ge.named<"" {k = "v"}>, opsets = #ge.named<"" {ai.onnx = 17}>, output_dims = #ge.named<"" {x0 = ["batch", ""]}>}>, session = 1}>, model_meta = #ge.meta<{graph_order = [0, 2, 1], name = "saved", version = 2}>}> ({
    %0, %1 = "ge.data"() <{node_name = "x", node_ports = #ge.ports<() -> (y)>}> {index = 0 : i64} : () -> (!ge.tensor<1x2x2x3xf16, NHWC>, !ge.control)
    %2, %3 = "ge.data"() <{node_name = "go", node_id = 1 : i64, node_ports = #ge.ports<() -> (y)>, node_meta = #ge.meta<{output_i = [512], stream_id = 3}, {a = 1, imply_type = 1}>}> {index = 1 : i64} : () -> (!ge.tensor<bool>, !ge.control)
    %4, %5 = "ge.data"() <{node_name = "any", node_ports = #ge.ports<() -> (y {mark = true} #ge.meta<{size = 64}, {b = 2, imply_type = 1}>)>}> {index = 2 : i64} : () -> (!ge.tensor<*xf32, NCHW>, !ge.control)
    %6, %7 = "ge.const"() <{node_name = "perm", node_ports = #ge.ports<() -> (y)>}> {value = #ge.dense<[0, 3, 1, 2] : !ge.tensor<4xi32>>} : () -> (!ge.tensor<4xi32>, !ge.control)
    %8, %9 = "ge.constant"() <{node_name = "inf_nan", node_ports = #ge.ports<() -> (y)>}> {value = #ge.dense<"0x0000807F0100C07F" : !ge.tensor<2xf32>>} : () -> (!ge.tensor<2xf32>, !ge.control)
    %10, %11 = "ge.const"() <{node_name = "stripped", node_ports = #ge.ports<() -> (y)>}> {value = #ge.dense<"0x" : !ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">>} : () -> (!ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">, !ge.control)
    %12, %13 = "ge.transpose"(%0, %6) <{node_name = "t", node_ports = #ge.ports<(x, perm) -> (y)>}> : (!ge.tensor<1x2x2x3xf16, NHWC>, !ge.tensor<4xi32>) -> (!ge.tensor<1x3x2x2xf16, NCHW>, !ge.control)
    %14, %15 = "ge.transpose_d"(%0) <{node_name = "d", node_ports = #ge.ports<(x) -> (y)>}> {perm = [0 : i64, 3 : i64, 1 : i64, 2 : i64]} : (!ge.tensor<1x2x2x3xf16, NHWC>) -> (!ge.tensor<1x3x2x2xf16, NCHW>, !ge.control)
    %16, %17 = "ge.trans_data"(%14) <{node_name = "p", node_ports = #ge.ports<(src) -> (dst)>}> : (!ge.tensor<1x3x2x2xf16, NCHW>) -> (!ge.tensor<1x1x2x2x16xf16, NC1HWC0>, !ge.control)
    %18, %19 = "ge.node"(%16, %10) <{node_name = "层/conv", node_ports = #ge.ports<(x, filter, unset bias) -> (y)>, node_type = "Conv2D"}> : (!ge.tensor<1x1x2x2x16xf16, NC1HWC0>, !ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">) -> (!ge.tensor<1x?x2x2x16xf16, NC1HWC0>, !ge.control)
    %20, %21 = "ge.framework_op"(%12) <{node_name = "view", node_ports = #ge.ports<(x: !ge.tensor<12xf16>) -> (y)>}> {_stateless = true, original_type = "ai.onnx::17::Softmax"} : (!ge.tensor<1x3x2x2xf16, NCHW>) -> (!ge.tensor<12xf16>, !ge.control)
    %22, %23 = "ge.variable"() <{node_name = "w", node_ports = #ge.ports<() -> (y)>}> : () -> (!ge.tensor<2xf32>, !ge.control)
    %24, %25 = "ge.ref_identity"(%22) <{node_name = "r", node_ports = #ge.ports<(x) -> (y)>}> : (!ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %26, %27 = "ge.assign"(%24, %8) <{node_name = "set", node_ports = #ge.ports<(ref, value) -> (ref)>}> : (!ge.tensor<2xf32>, !ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %28, %29 = "ge.variable"(%26) <{node_name = "ref", node_ports = #ge.ports<(x) -> (y)>}> {ref_var_src_var_name = "w"} : (!ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %30 = "ge.node"(%22, %29) <{node_name = "marked", node_ports = #ge.ports<(var {ref_port_index = [0]}) -> ()>, node_type = "Update"}> : (!ge.tensor<2xf32>, !ge.control) -> !ge.control
    %31, %32 = "ge.stack"() <{node_name = "stack", node_ports = #ge.ports<() -> (handle)>}> : () -> (!ge.tensor<2xresource>, !ge.control)
    %33, %34 = "ge.stack_push"(%31, %8) <{node_name = "StackPush", node_ports = #ge.ports<(handle, element) -> (y)>}> : (!ge.tensor<2xresource>, !ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %35, %36 = "ge.stack_pop"(%31, %34) <{node_name = "StackPop", node_ports = #ge.ports<(handle) -> (element)>}> : (!ge.tensor<2xresource>, !ge.control) -> (!ge.tensor<2xf32>, !ge.control)
    %37, %38 = "ge.merge"(%35, %39) <{node_name = "m", node_ports = #ge.ports<(x0, x1) -> (y)>}> : (!ge.tensor<2xf32>, !ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %40, %41, %42 = "ge.switch"(%37, %2) <{node_name = "s", node_ports = #ge.ports<(data, pred) -> (output_false, output_true)>}> : (!ge.tensor<2xf32>, !ge.tensor<bool>) -> (!ge.tensor<2xf32>, !ge.tensor<2xf32>, !ge.control)
    %39, %43 = "ge.node"(%41) <{node_name = "next", node_ports = #ge.ports<(_) -> (_)>, node_type = "NextIteration"}> : (!ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %44, %45 = "ge.if"(%2, %40) <{node_name = "if", node_ports = #ge.ports<(cond, input0) -> (output0)>}> ({
      "ge.graph"() <{graph_name = "then"}> ({
        %46, %47 = "ge.data"() <{node_name = "a", node_ports = #ge.ports<() -> (y)>}> {index = 0 : i64} : () -> (!ge.tensor<2xf32>, !ge.control)
        %48, %49 = "ge.identity"(%46) <{node_name = "b", node_ports = #ge.ports<(x) -> (y)>}> : (!ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
        "ge.return"(%48) : (!ge.tensor<2xf32>) -> ()
      }) : () -> ()
      "ge.graph"() <{graph_name = "else"}> ({
        %46, %47 = "ge.data"() <{node_name = "a", node_ports = #ge.ports<() -> (y)>, node_meta = #ge.meta<{unplaced = true}>}> {index = 0 : i64} : () -> (!ge.tensor<2xf32>, !ge.control)
        "ge.return"(%46) : (!ge.tensor<2xf32>) -> ()
      }) : () -> ()
    }) : (!ge.tensor<bool>, !ge.tensor<2xf32>) -> (!ge.tensor<2xf32>, !ge.control)
    %46 = "ge.no_op"() <{node_name = "plain", node_ports = #ge.ports<() -> ()>}> {b = true, f = 1.000000e-01 : f32, i = -9223372036854775808 : i64, s = "\FF\00"} : () -> !ge.control
    %47 = "ge.no_op"() <{node_name = "lists", node_ports = #ge.ports<() -> ()>}> {b = [true], e = [], f = [0x4996B438 : f32, -0.000000e+00 : f32, 0x7f800000 : f32], ff = [[5.000000e-01 : f32]], i = [1 : i64, 2 : i64], ii = [[1 : i64], []], s = ["a", ""]} : () -> !ge.control
    %48 = "ge.no_op"() <{node_name = "typed", node_ports = #ge.ports<() -> ()>}> {bt = [#ge.bytes<"AA==">], dt = [#ge.dtype<i8>], empty = #ge.list<float []>, na = [#ge.named<"n" {}>], t = [#ge.dense<"0x803F" : !ge.tensor<bf16>>], td = [#ge.desc<!ge.tensor<i8>>], untyped = #ge.list<[1]>} : () -> !ge.control
    %49 = "ge.no_op"() <{node_name = "own", node_ports = #ge.ports<() -> ()>}> {"a key" = #ge.named<"aipp" {mode = 1}>, bt = #ge.bytes<"CgE=">, dt = #ge.dtype<f16>, g = #ge.wire<"agA=">, t = #ge.dense<[1, -2] : !ge.tensor<2xi64>>, td = #ge.desc<!ge.tensor<?xi8, NCHW> {c = 3} #ge.meta<{size = 8}>>} : () -> !ge.control
    %50 = "ge.no_op"() <{node_name = "dtypes", node_ports = #ge.ports<() -> ()>}> {all = [#ge.dtype<undefined>, #ge.dtype<f32>, #ge.dtype<f16>, #ge.dtype<i8>, #ge.dtype<ui8>, #ge.dtype<i16>, #ge.dtype<ui16>, #ge.dtype<i32>, #ge.dtype<i64>, #ge.dtype<ui32>, #ge.dtype<ui64>, #ge.dtype<bool>, #ge.dtype<f64>, #ge.dtype<string>, #ge.dtype<dual_sub_i8>, #ge.dtype<dual_sub_ui8>, #ge.dtype<complex64>, #ge.dtype<complex128>, #ge.dtype<qi8>, #ge.dtype<qi16>, #ge.dtype<qi32>, #ge.dtype<qui8>, #ge.dtype<qui16>, #ge.dtype<resource>, #ge.dtype<string_ref>, #ge.dtype<dual>, #ge.dtype<variant>, #ge.dtype<bf16>, #ge.dtype<i4>, #ge.dtype<ui1>, #ge.dtype<i2>, #ge.dtype<ui2>, #ge.dtype<complex32>, #ge.dtype<hif8>, #ge.dtype<f8E5M2>, #ge.dtype<f8E4M3FN>, #ge.dtype<f8E8M0>, #ge.dtype<f6E3M2>, #ge.dtype<f6E2M3>, #ge.dtype<f4E2M1>, #ge.dtype<f4E1M2>, #ge.dtype<hif4>]} : () -> !ge.control
    %51 = "ge.node"(%2, %1) <{node_name = "spelled", node_ports = #ge.ports<(_: !ge.tensor<undefined, ""> #ge.meta<{has_out_attr = false, has_shape = false}>) -> ()>, node_meta = #ge.meta<{input_order = "cd", wire = #ge.wire<"WgsKCQoHCgFrEgIQAQ==">}>, node_type = "Custom"}> : (!ge.tensor<bool>, !ge.control) -> !ge.control
    %52 = "ge.node"(%2) <{node_name = "untyped", node_ports = #ge.ports<(a) -> ()>, node_meta = #ge.meta<{untyped_ports = true}>, node_type = "Custom"}> : (!ge.tensor<bool>) -> !ge.control
    %53 = "ge.node"(%2) <{node_name = "torchair", node_ports = #ge.ports<(a #ge.meta<{name = "a"}>) -> ()>, node_meta = #ge.meta<{ports_in_descriptors = true}>, node_type = "Custom"}> : (!ge.tensor<bool>) -> !ge.control
    %54, %55 = "ge.data"() <{node_name = "named", node_ports = #ge.ports<() -> (y)>}> {index = 3 : i64} : () -> (!ge.tensor<{batch}x{"2*n + 1"}x?x4xf32>, !ge.control)
    %56, %57 = "ge.data"() <{node_name = "optional", node_ports = #ge.ports<() -> (y)>}> {index = 4 : i64, default_value = #ge.dense<[2.0] : !ge.tensor<1xf32>>} : () -> (!ge.tensor<1xf32>, !ge.control)
    %58, %59 = "ge.data"() <{node_name = "logical", node_ports = #ge.ports<() -> (y #ge.meta<{}, {origin_format = "NHWC", origin_shape = [1, 2, 2, 3], origin_shape_initialized = true}>)>}> {index = 5 : i64} : () -> (!ge.tensor<1x1x2x2x16xf16, NC1HWC0>, !ge.control)
    %60, %61 = "ge.node"(%54, %56) <{node_name = "completed", node_ports = #ge.ports<(_, _) -> (_)>, node_type = "Add"}> : (!ge.tensor<{batch}x{"2*n + 1"}x?x4xf32>, !ge.tensor<1xf32>) -> (!ge.tensor<{batch}x{"2*n + 1"}x?x4xf32>, !ge.control)
    %62, %63 = "ge.node"(%56, %56) <{node_name = "as_read", node_ports = #ge.ports<(_, _) -> (_)>, node_meta = #ge.meta<{as_read = true}>, node_type = "Add"}> : (!ge.tensor<1xf32>, !ge.tensor<1xf32>) -> (!ge.tensor<1xf32>, !ge.control)
    %64 = "ge.net_output"(%18, %20, %44, %60, %30) <{node_name = "out", node_ports = #ge.ports<(x0, x1, x2, x3 {output_name = "x0"}) -> ()>}> : (!ge.tensor<1x?x2x2x16xf16, NC1HWC0>, !ge.tensor<12xf16>, !ge.tensor<2xf32>, !ge.tensor<{batch}x{"2*n + 1"}x?x4xf32>, !ge.control) -> !ge.control
  }) {fed_by_name = true, note = "名前"} : () -> ()
}) {ge.soc = "Ascend910B3", ge.gears = {named = [[1 : i64, 3 : i64, 2 : i64, 4 : i64], [4 : i64, 5 : i64, 2 : i64, 4 : i64]]}, ge.gear_option = "dynamic_dims"} : () -> ()
