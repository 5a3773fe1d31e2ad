// RUN: ge-opt %s --split-input-file --ref-identity-delete --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// Readers of the writer need not wait for the ref.
// CHECK-LABEL: ge.graph "direct"
// CHECK-NOT: ref_identity
// CHECK: "apply"(%w, %m,
// CHECK: "ref"(%m) after(%apply.done)
// CHECK: "y"(%apply) :
// CHECK: "out"(%y) after(%ref.done)
// REMARK: "direct"{{.*}}"id": removed
ge.graph "direct" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %ref, %ref.done = ge.variable "ref"(%id) after(%apply.done) {ref_var_src_var_name = "m"} : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%apply) after(%ref.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y) after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "no_ref"
// CHECK: ge.ref_identity "id"
// REMARK: "no_ref"{{.*}}no writer with a variable ref
ge.graph "no_ref" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %out.done = ge.net_output "out"(%apply)
}

// -----

// CHECK-LABEL: ge.graph "ref_does_not_wait"
// CHECK: ge.ref_identity "id"
// REMARK: "ref_does_not_wait"{{.*}}no writer with a variable ref
ge.graph "ref_does_not_wait" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %ref, %ref.done = ge.variable "ref"(%id) {ref_var_src_var_name = "m"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%apply)
}

// -----

// CHECK-LABEL: ge.graph "no_writer"
// CHECK: ge.ref_identity "id"
// REMARK: "no_writer"{{.*}}no writer with a variable ref
ge.graph "no_writer" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %id, %id.done = ge.ref_identity "id"(%w) : !ge.tensor<2xf32>
  %y, %y.done = ge.node Neg "y"(%id) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%id) after(%y.done) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%y)
}

// -----

// The conversion before the ref takes the edge from the writer.
// CHECK-LABEL: ge.graph "converted"
// CHECK: "c"(%m) after(%apply.done)
// CHECK: "ref"(%c) {
// REMARK: "converted"{{.*}}"id": removed
ge.graph "converted" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %c, %c.done = ge.node Cast "c"(%id) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%c) after(%apply.done) {ref_var_src_var_name = "m"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "shared_conversion"
// CHECK: ge.ref_identity "id"
// REMARK: "shared_conversion"{{.*}}no writer with a variable ref
ge.graph "shared_conversion" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %c, %c.done = ge.node Cast "c"(%id) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%c) after(%apply.done) {ref_var_src_var_name = "m"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c) after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "returned"
// CHECK: ge.ref_identity "id"
// REMARK: "returned"{{.*}}"id": left alone: its graph returns it
ge.graph "returned" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %m, %m.done = ge.variable "m" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %id, %id.done = ge.ref_identity "id"(%m) after(%x.done) : !ge.tensor<2xf32>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%w, %id, %lr, %x, %lr) : (var, accum {ref_port_index = [1]}, lr, grad, momentum) -> (var: !ge.tensor<2xf32>)
  %ref, %ref.done = ge.variable "ref"(%id) after(%apply.done) {ref_var_src_var_name = "m"} : !ge.tensor<2xf32>
  ge.return %id
}
