// RUN: GE_ROUNDTRIP
// Ports that are not an op's usual ones are spelled out.

ge.graph "named_and_unset" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %conv, %conv.done = ge.node Conv2D "conv"(%x, %x) : (x, filter, unset bias) -> (y: !ge.tensor<2xf32>)
  %gap.done = ge.node Custom "gap"(%x) : (unset _: !ge.tensor<i8>, b) -> ()
  %odd.done = ge.node Custom "odd"(%x, %x, %x) : ("_", "unset", "a b") -> ()
}
// CHECK-LABEL: ge.graph "named_and_unset" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
// CHECK-NEXT: %conv, %conv.done = ge.node Conv2D "conv"(%x, %x) : (x, filter, unset bias) -> (y: !ge.tensor<2xf32>)
// CHECK-NEXT: %gap.done = ge.node Custom "gap"(%x) : (unset _: !ge.tensor<i8>, b) -> ()
// CHECK-NEXT: %odd.done = ge.node Custom "odd"(%x, %x, %x) : ("_", "unset", "a b") -> ()
// CHECK-NEXT: }

ge.graph "refs" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %by_name, %by_name.done = ge.node Update "by_name"(%w) : (var) -> (var: !ge.tensor<2xf32>)
  %marked.done = ge.node Update "marked"(%w) : (var {ref_port_index = [0]}) -> ()
}
// CHECK-LABEL: ge.graph "refs" {
// CHECK-NEXT: %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
// CHECK-NEXT: %by_name, %by_name.done = ge.node Update "by_name"(%w) : (var) -> (var: !ge.tensor<2xf32>)
// CHECK-NEXT: %marked.done = ge.node Update "marked"(%w) : (var {ref_port_index = [0]}) -> ()
// CHECK-NEXT: }

ge.graph "views" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<6xf32>
  %t, %t.done = ge.transpose_d "t"(%x) perm [1, 0] : (x: !ge.tensor<2x3xf32>) -> (y: !ge.tensor<3x2xf32>)
}
// CHECK-LABEL: ge.graph "views" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<6xf32>
// CHECK-NEXT: %t, %t.done = ge.transpose_d "t"(%x) perm [1, 0] : (x: !ge.tensor<2x3xf32>) -> (y: !ge.tensor<3x2xf32>)
// CHECK-NEXT: }
