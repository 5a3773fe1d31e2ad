// RUN: xdsl-run %s --symbol scale --verbose --args 'dense<[1.0, -2.0]> : tensor<2xf32>, #ge.dense<[3.0, 4.0] : !ge.tensor<2xf32>>' | filecheck %s
// RUN: xdsl-run %s --verbose | filecheck %s --check-prefix FUNC

ge.graph "other" {
  %c, %c.done = ge.const "c" value [7] : !ge.tensor<1xi32>
  ge.return %c
}

// Arguments go by index, and nodes run in the order of their edges.
// CHECK:      result: (
// CHECK-NEXT: [-2. -6.],
// CHECK-NEXT: [1. 0.]
ge.graph "scale" {
  %d, %d.done = ge.node Sub "d"(%x, %y) : !ge.tensor<2xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %r, %r.done = ge.node Relu "r"(%x) after(%d.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%d, %r)
}

// FUNC: result: 3 : i32
func.func @main() -> i32 {
  %three = arith.constant 3 : i32
  func.return %three : i32
}
