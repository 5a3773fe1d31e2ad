// RUN: ge-opt %s --variable-prepare | filecheck %s

// GE reads the ports of the first AssignAdd, and misses the ref port of "b".
// CHECK-LABEL: ge.graph "ref_ports_per_node"
// CHECK: AssignAdd "a"
// CHECK-NEXT: AssignAdd "b"
// CHECK-NEXT: ge.variable "w_TO_b_REF_0"(%b)
ge.graph "ref_ports_per_node" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %a, %a.done = ge.node AssignAdd "a"(%v, %x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node AssignAdd "b"(%w, %x) : (ref, value) -> (ref: !ge.tensor<2xf32>)
  %out.done = ge.net_output "out"(%a, %b)
}
