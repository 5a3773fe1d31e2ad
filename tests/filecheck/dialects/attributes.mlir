// RUN: GE_ROUNDTRIP
// Every kind of attribute, exact to the bit.

ge.graph "kinds" {
  %plain.done = ge.no_op "plain" {b = true, f = 0.1 : f32, i = -9223372036854775808, s = "a"}
  %lists.done = ge.no_op "lists" {b = [true, false], e = [], i = [1, 2], s = ["a", ""]}
  %rows.done = ge.no_op "rows" {f = [[0.5 : f32]], i = [[1], []]}
  %typed.done = ge.no_op "typed" {empty = #ge.list<float []>, untyped = #ge.list<[1]>}
  %bytes.done = ge.no_op "bytes" {bt = #ge.bytes<"CgE=">, g = #ge.wire<"agA=">, s = "\FF\00"}
  %types.done = ge.no_op "types" {dt = #ge.dtype<f16>, td = #ge.desc<!ge.tensor<?xi8, NCHW>>}
  %dense.done = ge.no_op "dense" {t = #ge.dense<[1, -2] : !ge.tensor<2xi64>>}
  %named.done = ge.no_op "named" {"a key" = #ge.named<"aipp" {mode = 1}>}
}
// CHECK-LABEL: ge.graph "kinds" {
// CHECK-NEXT: %plain.done = ge.no_op "plain" {b = true, f = 0.1 : f32, i = -9223372036854775808, s = "a"}
// CHECK-NEXT: %lists.done = ge.no_op "lists" {b = [true, false], e = [], i = [1, 2], s = ["a", ""]}
// CHECK-NEXT{LITERAL}: %rows.done = ge.no_op "rows" {f = [[0.5 : f32]], i = [[1], []]}
// CHECK-NEXT: %typed.done = ge.no_op "typed" {empty = #ge.list<float []>, untyped = #ge.list<[1]>}
// CHECK-NEXT: %bytes.done = ge.no_op "bytes" {bt = #ge.bytes<"CgE=">, g = #ge.wire<"agA=">, s = "\FF\00"}
// CHECK-NEXT: %types.done = ge.no_op "types" {dt = #ge.dtype<f16>, td = #ge.desc<!ge.tensor<?xi8, NCHW>>}
// CHECK-NEXT: %dense.done = ge.no_op "dense" {t = #ge.dense<[1, -2] : !ge.tensor<2xi64>>}
// CHECK-NEXT: %named.done = ge.no_op "named" {"a key" = #ge.named<"aipp" {mode = 1}>}
// CHECK-NEXT: }

ge.graph "图" {
  %_.done = ge.no_op "层/é" {list = ["ü"], text = "名前"}
  %a_b_c.done = ge.no_op "a\"b\\c" {text = "\00\09\0A\7F"}
}
// CHECK-LABEL: ge.graph "图" {
// CHECK-NEXT: %_.done = ge.no_op "层/é" {list = ["ü"], text = "名前"}
// CHECK-NEXT: %a_b_c.done = ge.no_op "a\"b\\c" {text = "\00\09\0A\7F"}
// CHECK-NEXT: }

ge.graph "floats" {
  %finite.done = ge.no_op "finite" {big = 1234567.0 : f32, tiny = 1.0e-45 : f32, zero = -0.0 : f32}
  %list.done = ge.no_op "list" {all = [1234567.0 : f32, -0.0 : f32, 0x7f800000 : f32, 0x7fc00000 : f32]}
  %special.done = ge.no_op "special" {inf = 0x7f800000 : f32, low = 0xff800000 : f32, nan = 0x7fc00000 : f32}
  %listed, %listed.done = ge.const "listed" value [1234567.0, -0.0] : !ge.tensor<2xf32>
  %half, %half.done = ge.const "half" value [0.1] : !ge.tensor<f16>
  %double, %double.done = ge.const "double" value [0.30000000000000004] : !ge.tensor<f64>
  %inf_nan, %inf_nan.done = ge.const "inf_nan" value "0x0000807F0100C07F" : !ge.tensor<2xf32>
  %brain, %brain.done = ge.const "brain" value "0x803F" : !ge.tensor<bf16>
}
// CHECK-LABEL: ge.graph "floats" {
// CHECK-NEXT: %finite.done = ge.no_op "finite" {big = 1234567.0 : f32, tiny = 1.0e-45 : f32, zero = -0.0 : f32}
// CHECK-NEXT: %list.done = ge.no_op "list" {all = [1234567.0 : f32, -0.0 : f32, 0x7f800000 : f32, 0x7fc00000 : f32]}
// CHECK-NEXT: %special.done = ge.no_op "special" {inf = 0x7f800000 : f32, low = 0xff800000 : f32, nan = 0x7fc00000 : f32}
// CHECK-NEXT: %listed, %listed.done = ge.const "listed" value [1234567.0, -0.0] : !ge.tensor<2xf32>
// CHECK-NEXT: %half, %half.done = ge.const "half" value [0.1] : !ge.tensor<f16>
// CHECK-NEXT: %double, %double.done = ge.const "double" value [0.30000000000000004] : !ge.tensor<f64>
// CHECK-NEXT: %inf_nan, %inf_nan.done = ge.const "inf_nan" value "0x0000807F0100C07F" : !ge.tensor<2xf32>
// CHECK-NEXT: %brain, %brain.done = ge.const "brain" value "0x803F" : !ge.tensor<bf16>
// CHECK-NEXT: }
