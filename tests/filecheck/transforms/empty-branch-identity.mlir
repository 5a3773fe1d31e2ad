// RUN: ge-opt %s --replace-with-empty-const | filecheck %s

// Only "kept" is there just so that a node can wait for a branch.
// CHECK-LABEL: ge.graph "g"
// CHECK: ge.switch "s"
// CHECK-NEXT: ge.identity "s_1_identity"(%s.1)
// CHECK-NEXT: ge.identity "kept"(%s)
// CHECK-NEXT: ge.const "dynamic_const_0" after(%s_1_identity.done)
// CHECK-NEXT: ge.no_op "a" after(%kept.done)
// CHECK-NEXT: ge.no_op "b" after(%s_1_identity.done)
// CHECK-NEXT: ge.net_output "out"(%dynamic_const_0)
ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<0xf32>
  %c, %c.done = ge.data "c" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %c) : !ge.tensor<0xf32>, !ge.tensor<0xf32>
  %kept, %kept.done = ge.identity "kept"(%s) : !ge.tensor<0xf32>
  %read, %read.done = ge.identity "read"(%s.1) : !ge.tensor<0xf32>
  %unused, %unused.done = ge.identity "unused"(%s.1) : !ge.tensor<0xf32>
  %relu, %relu.done = ge.node Relu "relu"(%s.1) : !ge.tensor<0xf32>
  %plain, %plain.done = ge.identity "plain"(%x) : !ge.tensor<0xf32>
  %a.done = ge.no_op "a" after(%kept.done)
  %b.done = ge.no_op "b" after(%read.done, %relu.done)
  %out.done = ge.net_output "out"(%read) after(%plain.done)
}
