// RUN: ge-opt %s --split-input-file --variable-ref-delete --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// What waited for the ref waits for the writer.
// CHECK-LABEL: ge.graph "after_write"
// CHECK: "a"(%w, %x) {{.*}}ref_var_src_var_name = "w"
// CHECK-NOT: ge.variable
// CHECK: "n" after(%a.done)
// REMARK: "after_write"{{.*}}output 0 of "a" is marked
ge.graph "after_write" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "read"
// CHECK-NOT: "ref"(
// CHECK: "y"(%a)
// REMARK: "read"{{.*}}removed
ge.graph "read" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%ref) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y)
}

// -----

// The producer of a stored value does the store.
// CHECK-LABEL: ge.graph "write_back"
// CHECK: "y"(%x) {{.*}}ref_var_src_var_name = "w"
// CHECK: "out" after(%y.done)
// REMARK: "write_back"{{.*}}removed
ge.graph "write_back" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%y) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "late_store"
// CHECK: ge.variable "ref"
// REMARK: "late_store"{{.*}}at a time of its own
ge.graph "late_store" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %r, %r.done = ge.node Abs "r"(%w) : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%y) after(%r.done) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%r) after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "stores_input"
// CHECK: ge.variable "ref"
// REMARK: "stores_input"{{.*}}it stores what a Data gives
ge.graph "stores_input" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%x) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "other_type"
// CHECK: ge.variable "ref"
// REMARK: "other_type"{{.*}}a value of another type
ge.graph "other_type" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%y) {ref_var_src_var_name = "w"} : !ge.tensor<1x2xf32>
  %out.done = ge.net_output "out" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "other_user"
// CHECK: ge.variable "ref"
// REMARK: "other_user"{{.*}}users that do not wait
ge.graph "other_user" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%y) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y)
}

// -----

// CHECK-LABEL: ge.graph "other_variable"
// CHECK: ge.variable "ref"
// REMARK: "other_variable"{{.*}}the memory of another variable
ge.graph "other_variable" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%v, %x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out" after(%ref.done)
}
