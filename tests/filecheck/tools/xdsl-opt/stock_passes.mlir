// RUN: xdsl-opt %s -p variable-prepare,cse,dce,canonicalize | filecheck %s
// RUN: ge-opt %s --variable-prepare --cse --dce --canonicalize | filecheck %s

// Dead pure nodes go. Inputs, writes, variable refs, unknown ops and orderings stay.
ge.graph "train" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %unused, %unused.done = ge.data "unused" index 1 : !ge.tensor<2xf32>
  %dead, %dead.done = ge.node Relu "dead"(%x) : !ge.tensor<2xf32>
  %dead_too, %dead_too.done = ge.node Neg "dead_too"(%dead) : !ge.tensor<2xf32>
  %unknown, %unknown.done = ge.node Mystery "unknown"(%x) : !ge.tensor<2xf32>
  %link, %link.done = ge.node Abs "link"(%x) after(%unknown.done) : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %set, %set.done = ge.assign "set"(%w, %x) after(%link.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%x)
}
// CHECK-LABEL: ge.graph "train"
// CHECK-NEXT: ge.data "x"
// CHECK-NEXT: ge.data "unused"
// CHECK-NEXT: ge.node Mystery "unknown"(%x)
// CHECK-NEXT: ge.node Abs "link"(%x) after(%unknown.done)
// CHECK-NEXT: ge.variable "w"
// CHECK-NEXT: ge.assign "set"(%w, %x) after(%link.done)
// CHECK-NEXT: ge.variable "{{.*}}"(%set) {ref_var_src_var_name = "w"}
// CHECK-NEXT: ge.net_output "out"(%x)

// In a graph that names no outputs, any node may be fetched.
ge.graph "no_outputs" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.node Relu "y"(%x) : !ge.tensor<2xf32>
}
// CHECK-LABEL: ge.graph "no_outputs"
// CHECK: ge.node Relu "y"(%x)

// Other dialects share the module, and are optimized as usual.
func.func @three() -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %sum = arith.addi %one, %two : i32
  func.return %sum : i32
}
// CHECK-LABEL: func.func @three
// CHECK-NEXT: arith.constant 3 : i32
// CHECK-NEXT: func.return
