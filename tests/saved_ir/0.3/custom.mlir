#base = #ge.meta<{}, {imply_type = 1}>
#onnx = #ge.named<"" {fields = #ge.named<"" {ir_version = 8}>, metadata = #ge.named<"" {k = "v"}>, opsets = #ge.named<"" {ai.onnx = 17}>, output_dims = #ge.named<"" {x0 = ["batch", ""]}>}>
#m0 = #ge.meta<{input = ["x:0"]}, {onnx_model = #onnx, session = 1}>
#m1 = #ge.meta<{graph_order = [0, 2, 1], name = "saved", version = 2}>
#m2 = #ge.meta<{output_i = [512], stream_id = 3}, {a = 1}, #base>
#m3 = #ge.meta<{size = 64}, {b = 2}, #base>
#m4 = #ge.meta<{size = 8}>
#m5 = #ge.meta<{has_out_attr = false, has_shape = false}>
#m6 = #ge.meta<{input_order = "cd", wire = #ge.wire<"WgsKCQoHCgFrEgIQAQ==">}>
#m7 = #ge.meta<{untyped_ports = true}>
#m8 = #ge.meta<{ports_in_descriptors = true}>
#m9 = #ge.meta<{as_read = true}>
#m10 = #ge.meta<{unplaced = true}>
#m11 = #ge.meta<{}, {origin_format = "NHWC", origin_shape = [1, 2, 2, 3], origin_shape_initialized = true}>
builtin.module attributes {ge.soc = "Ascend910B3", ge.gears = {named = [[1 : i64, 3 : i64, 2 : i64, 4 : i64], [4 : i64, 5 : i64, 2 : i64, 4 : i64]]}, ge.gear_option = "dynamic_dims"} {
  ge.graph "图" attributes {fed_by_name = true, note = "名前"} meta #m0 model #m1 {
    %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2x2x3xf16, NHWC>
    %go, %go.done = ge.data "go" id 1 index 1 : !ge.tensor<bool> meta #m2
    %any, %any.done = ge.data "any" index 2 : () -> (y: !ge.tensor<*xf32, NCHW> {mark = true} #m3)
    %perm, %perm.done = ge.const "perm" value [0, 3, 1, 2] : !ge.tensor<4xi32>
    %inf_nan, %inf_nan.done = ge.constant "inf_nan" value "0x0000807F0100C07F" : !ge.tensor<2xf32>
    %stripped, %stripped.done = ge.const "stripped" value "0x" : !ge.tensor<9x1x16x16xf16, "FRACTAL_Z:2">
    %t, %t.done = ge.transpose "t"(%x, %perm) : !ge.tensor<1x3x2x2xf16, NCHW>
    %d, %d.done = ge.transpose_d "d"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x3x2x2xf16, NCHW>
    %p, %p.done = ge.trans_data "p"(%d) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
    %conv, %conv.done = ge.node Conv2D "层/conv"(%p, %stripped) : (x, filter, unset bias) -> (y: !ge.tensor<1x?x2x2x16xf16, NC1HWC0>)
    %view, %view.done = ge.framework_op "ai.onnx::17::Softmax" "view"(%t) {_stateless = true} : (x: !ge.tensor<12xf16>) -> (y: !ge.tensor<12xf16>)
    %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
    %r, %r.done = ge.ref_identity "r"(%w) : !ge.tensor<2xf32>
    %set, %set.done = ge.assign "set"(%r, %inf_nan) : !ge.tensor<2xf32>
    %ref, %ref.done = ge.variable "ref"(%set) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
    %marked.done = ge.node Update "marked"(%w) after(%ref.done) : (var {ref_port_index = [0]}) -> ()
    %stack, %stack.done = ge.stack "stack" : !ge.tensor<2xresource>
    %StackPush, %StackPush.done = ge.stack_push "StackPush"(%stack, %inf_nan) : !ge.tensor<2xf32>
    %StackPop, %StackPop.done = ge.stack_pop "StackPop"(%stack) after(%StackPush.done) : !ge.tensor<2xf32>
    %m, %m.done = ge.merge "m"(%StackPop, %next) : !ge.tensor<2xf32>
    %s, %s.1, %s.done = ge.switch "s"(%m, %go) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
    %next, %next.done = ge.node NextIteration "next"(%s.1) : !ge.tensor<2xf32>
    %if, %if.done = ge.if "if"(%go, %s) : !ge.tensor<2xf32> subgraphs {
      ge.graph "then" {
        %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
        %b, %b.done = ge.identity "b"(%a) : !ge.tensor<2xf32>
        ge.return %b
      }
      ge.graph "else" {
        %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32> meta #m10
        ge.return %a
      }
    }
    %plain.done = ge.no_op "plain" {b = true, f = 0.1 : f32, i = -9223372036854775808, s = "\FF\00"}
    %lists.done = ge.no_op "lists" {b = [true], e = [], f = [1234567.0 : f32, -0.0 : f32, 0x7f800000 : f32], ff = [[0.5 : f32]], i = [1, 2], ii = [[1], []], s = ["a", ""]}
    %typed.done = ge.no_op "typed" {bt = [#ge.bytes<"AA==">], dt = [#ge.dtype<i8>], empty = #ge.list<float []>, na = [#ge.named<"n" {}>], t = [#ge.dense<"0x803F" : !ge.tensor<bf16>>], td = [#ge.desc<!ge.tensor<i8>>], untyped = #ge.list<[1]>}
    %own.done = ge.no_op "own" {"a key" = #ge.named<"aipp" {mode = 1}>, bt = #ge.bytes<"CgE=">, dt = #ge.dtype<f16>, g = #ge.wire<"agA=">, t = #ge.dense<[1, -2] : !ge.tensor<2xi64>>, td = #ge.desc<!ge.tensor<?xi8, NCHW> {c = 3} #m4>}
    %dtypes.done = ge.no_op "dtypes" {all = [#ge.dtype<undefined>, #ge.dtype<f32>, #ge.dtype<f16>, #ge.dtype<i8>, #ge.dtype<ui8>, #ge.dtype<i16>, #ge.dtype<ui16>, #ge.dtype<i32>, #ge.dtype<i64>, #ge.dtype<ui32>, #ge.dtype<ui64>, #ge.dtype<bool>, #ge.dtype<f64>, #ge.dtype<string>, #ge.dtype<dual_sub_i8>, #ge.dtype<dual_sub_ui8>, #ge.dtype<complex64>, #ge.dtype<complex128>, #ge.dtype<qi8>, #ge.dtype<qi16>, #ge.dtype<qi32>, #ge.dtype<qui8>, #ge.dtype<qui16>, #ge.dtype<resource>, #ge.dtype<string_ref>, #ge.dtype<dual>, #ge.dtype<variant>, #ge.dtype<bf16>, #ge.dtype<i4>, #ge.dtype<ui1>, #ge.dtype<i2>, #ge.dtype<ui2>, #ge.dtype<complex32>, #ge.dtype<hif8>, #ge.dtype<f8E5M2>, #ge.dtype<f8E4M3FN>, #ge.dtype<f8E8M0>, #ge.dtype<f6E3M2>, #ge.dtype<f6E2M3>, #ge.dtype<f4E2M1>, #ge.dtype<f4E1M2>, #ge.dtype<hif4>]}
    %spelled.done = ge.node Custom "spelled"(%go) after(%x.done) : (_: !ge.tensor<undefined, ""> #m5) -> () meta #m6
    %untyped.done = ge.node Custom "untyped"(%go) : (a) -> () meta #m7
    %torchair.done = ge.node Custom "torchair"(%go) : (a #ge.meta<{name = "a"}>) -> () meta #m8
    %named, %named.done = ge.data "named" index 3 : !ge.tensor<{batch}x{"2*n + 1"}x?x4xf32>
    %optional, %optional.done = ge.data "optional" index 4 {default_value = #ge.dense<[2.0] : !ge.tensor<1xf32>>} : !ge.tensor<1xf32>
    %logical, %logical.done = ge.data "logical" index 5 : () -> (y: !ge.tensor<1x1x2x2x16xf16, NC1HWC0> #m11)
    %completed, %completed.done = ge.node Add "completed"(%named, %optional) : !ge.tensor<{batch}x{"2*n + 1"}x?x4xf32> loc("model.py":3:7)
    %as_read, %as_read.done = ge.node Add "as_read"(%optional, %optional) : !ge.tensor<1xf32> meta #m9 loc(unknown)
    %out.done = ge.net_output "out"(%conv, %view, %if, %completed) after(%marked.done) : (x0, x1, x2, x3 {output_name = "x0"}) -> ()
  }
}
