// RUN: ge-opt %s --replace-with-empty-const | filecheck %s

// The Const must stay behind the write that the node followed.
// CHECK-LABEL: ge.graph "empty_after_write"
// CHECK: ge.const "dynamic_const_0" after(%a.done)
// CHECK-NEXT: "out"(%dynamic_const_0)
ge.graph "empty_after_write" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %e, %e.done = ge.node SliceD "e"(%a) {offsets = [0], size = [0]} : !ge.tensor<0xf32>
  %out.done = ge.net_output "out"(%e)
}
