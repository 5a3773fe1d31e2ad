// RUN: ge-opt %s --variable-prepare | filecheck %s

// GE makes the Merge wait for a ref that is dead on the other branch.
// CHECK-LABEL: ge.graph "ref_before_merge"
// CHECK: ge.variable "w_TO_a_REF_0"(%a)
// CHECK-NEXT: ge.identity "m_1_identity"(%a) after(%w_TO_a_REF_0.done)
// CHECK-NEXT: "m"(%s, %m_1_identity) :
ge.graph "ref_before_merge" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %c, %c.done = ge.data "c" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %c) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %s.1) : !ge.tensor<2xf32>
  %m, %m.1, %m.done = ge.merge "m"(%s, %a) : !ge.tensor<2xf32>, !ge.tensor<i32>
  %out.done = ge.net_output "out"(%m)
}
