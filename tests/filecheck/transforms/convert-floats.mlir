// RUN: ge-opt %s --split-input-file --convert-floats --check | filecheck %s
// RUN: xdsl-opt %s --split-input-file -p 'convert-floats{dtype=bf16 io-dtype=bf16}' | filecheck %s --check-prefix=IO

// CHECK-LABEL: ge.graph "masked"
// CHECK: ge.node Cast "x_f16"(%x) {dst_type = 1} : !ge.tensor<2xf16>
// CHECK: ge.const "lowest" value [-16380.0] : !ge.tensor<f16>
// CHECK: ge.node SoftmaxV2 "y"({{.*}}) : !ge.tensor<2xf16>
// CHECK-NEXT: ge.node Cast "y_f32"(%y) {dst_type = 0} : !ge.tensor<2xf32>
// IO-LABEL: ge.graph "masked"
// IO-NEXT: ge.data "x" index 0 : !ge.tensor<2xbf16>
// IO-NOT: Cast
// IO: ge.net_output "out"(%y)
ge.graph "masked" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %seen, %seen.done = ge.data "seen" index 1 : !ge.tensor<2xbool>
  %lowest, %lowest.done = ge.const "lowest" value [-1.0e+09] : !ge.tensor<f32>
  %scores, %scores.done = ge.node SelectV2 "scores"(%seen, %x, %lowest) : !ge.tensor<2xf32>
  %y, %y.done = ge.node SoftmaxV2 "y"(%scores) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y)
}

// -----

// CHECK-LABEL: ge.graph "angles"
// CHECK: ge.node Mul "angles"({{.*}}) : !ge.tensor<2xf32>
// CHECK-NEXT: ge.node Sin "sines"(%angles) : !ge.tensor<2xf32>
// CHECK-NEXT: ge.node Cast "sines_f16"(%sines)
// CHECK-NEXT: ge.node Relu "y"(%sines_f16) : !ge.tensor<2xf16>
ge.graph "angles" {
  %i, %i.done = ge.data "i" index 0 : !ge.tensor<2xi64>
  %rates, %rates.done = ge.const "rates" value [1.0, 0.1] : !ge.tensor<2xf32>
  %positions, %positions.done = ge.node Cast "positions"(%i) {dst_type = 0} : !ge.tensor<2xf32>
  %angles, %angles.done = ge.node Mul "angles"(%positions, %rates) : !ge.tensor<2xf32>
  %sines, %sines.done = ge.node Sin "sines"(%angles) : !ge.tensor<2xf32>
  %y, %y.done = ge.node Relu "y"(%sines) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y)
}
