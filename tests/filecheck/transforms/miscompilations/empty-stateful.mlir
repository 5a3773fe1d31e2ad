// RUN: ge-opt %s --replace-with-empty-const | filecheck %s

// GE replaces the input, the variable and the write, since all are empty.
// CHECK-LABEL: ge.graph "empty_stateful"
// CHECK-NEXT: ge.data "x"
// CHECK-NEXT: ge.variable "w"
// CHECK-NEXT: ge.assign "a"(%w, %x)
// CHECK-NEXT: "out"(%a)
ge.graph "empty_stateful" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<0xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<0xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<0xf32>
  %out.done = ge.net_output "out"(%a)
}
