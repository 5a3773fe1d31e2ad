// RUN: ge-opt %s --soc Ascend910B3 --fuse-gates --check | filecheck %s

// CHECK: ge.const {{.*}} value [1.0, 3.0, 2.0, 4.0]
// CHECK-NEXT: ge.node MatMul
// CHECK-NEXT: ge.node SwiGlu "y"
// CHECK-NEXT: ge.net_output
ge.graph "gate" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<3x2xf32>
  %a, %a.done = ge.const "a" value [1.0, 2.0] : !ge.tensor<2x1xf32>
  %b, %b.done = ge.const "b" value [3.0, 4.0] : !ge.tensor<2x1xf32>
  %gate, %gate.done = ge.node MatMul "gate"(%x, %a) : !ge.tensor<3x1xf32>
  %up, %up.done = ge.node MatMul "up"(%x, %b) : !ge.tensor<3x1xf32>
  %swish, %swish.done = ge.node Swish "swish"(%gate) : !ge.tensor<3x1xf32>
  %y, %y.done = ge.node Mul "y"(%up, %swish) : !ge.tensor<3x1xf32>
  %out.done = ge.net_output "out"(%y)
}
