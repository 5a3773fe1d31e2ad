// RUN: ge-opt %s --replace-with-empty-const | filecheck %s

// GE makes a Const with an unknown dim.
// That dim is the point of this graph, so its shapes are not static.
// CHECK-LABEL: ge.graph "empty_unknown_dim"
// CHECK: Relu "e"(%x)
// CHECK-NEXT: "out"(%e)
ge.graph "empty_unknown_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<0x?xf32>
  %e, %e.done = ge.node Relu "e"(%x) : !ge.tensor<0x?xf32>
  %out.done = ge.net_output "out"(%e)
}
