// RUN: ge-opt %s --replace-with-empty-const | filecheck %s
// RUN: ge-opt %s --replace-with-empty-const --replace-with-empty-const | filecheck %s
// RUN: ge-opt %s --ge-optimize --check | filecheck %s

// GE's Const is alive on both branches, and so the Merge gets two inputs.
// CHECK-LABEL: ge.graph "empty_in_branch"
// CHECK: ge.identity "s_1_identity"(%s.1)
// CHECK-NEXT: ge.const "dynamic_const_0" after(%s_1_identity.done)
// CHECK-NEXT: "m"(%s, %dynamic_const_0)
ge.graph "empty_in_branch" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<0xf32>
  %c, %c.done = ge.data "c" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %c) : !ge.tensor<0xf32>, !ge.tensor<0xf32>
  %e, %e.done = ge.node Relu "e"(%s.1) : !ge.tensor<0xf32>
  %m, %m.1, %m.done = ge.merge "m"(%s, %e) : !ge.tensor<0xf32>, !ge.tensor<i32>
  %out.done = ge.net_output "out"(%m.1)
}
