// RUN: ge-opt %s --split-input-file --variable-layout --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// CHECK-LABEL: ge.graph "readers"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK: ge.identity "r"(%w)
// CHECK: ge.identity "s"(%w)
// REMARK: "readers"{{.*}}now stored as
ge.graph "readers" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x3x1x2xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %y, %y.done = ge.node Tanh "y"(%r) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %s, %s.done = ge.trans_data "s"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %out.done = ge.net_output "out"(%y, %s)
}

// -----

// CHECK-LABEL: ge.graph "from_data"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK: ge.trans_data "x_to_NC1HWC0"(%x)
// CHECK: "a"(%w, %x_to_NC1HWC0)
// CHECK: ge.identity "r"(%a)
// REMARK: "from_data"{{.*}}now stored as
ge.graph "from_data" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x3x1x2xf32, NCHW>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x3x1x2xf32, NCHW>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<1x3x1x2xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%a) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %out.done = ge.net_output "out"(%r)
}

// -----

// CHECK-LABEL: ge.graph "from_constant"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK-NOT: trans_data
// CHECK: ge.const "c_NC1HWC0"
// CHECK-NOT: trans_data
// CHECK: ge.identity "r"(%w) after(%a.done)
// REMARK: "from_constant"{{.*}}now stored as
ge.graph "from_constant" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x2x1x1xf32, NCHW>
  %c, %c.done = ge.const "c" value [1.0, 2.0] : !ge.tensor<1x2x1x1xf32, NCHW>
  %a, %a.done = ge.assign "a"(%w, %c) : !ge.tensor<1x2x1x1xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%w) after(%a.done) : !ge.tensor<1x1x1x1x16xf32, NC1HWC0>
  %out.done = ge.net_output "out"(%r)
}

// -----

// CHECK-LABEL: ge.graph "assigned_back"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK-NOT: trans_data
// CHECK: "a"(%w, %y)
// REMARK: "assigned_back"{{.*}}now stored as
ge.graph "assigned_back" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x16x1x2xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %y, %y.done = ge.node Tanh "y"(%r) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %back, %back.done = ge.trans_data "back"(%y) : !ge.tensor<1x16x1x2xf32, NCHW>
  %a, %a.done = ge.assign "a"(%w, %back) : !ge.tensor<1x16x1x2xf32, NCHW>
  %out.done = ge.net_output "out" after(%a.done)
}

// -----

// The round trip stays, since it clears the padding.
// CHECK-LABEL: ge.graph "assigned_back_padded"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK: "a"(%w, %back_to_NC1HWC0)
// REMARK: "assigned_back_padded"{{.*}}now stored as
ge.graph "assigned_back_padded" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x3x1x2xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %y, %y.done = ge.node Tanh "y"(%r) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %back, %back.done = ge.trans_data "back"(%y) : !ge.tensor<1x3x1x2xf32, NCHW>
  %a, %a.done = ge.assign "a"(%w, %back) : !ge.tensor<1x3x1x2xf32, NCHW>
  %out.done = ge.net_output "out" after(%a.done)
}

// -----

// The ref waits for what the conversion did.
// CHECK-LABEL: ge.graph "stored_back"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK-NOT: trans_data
// CHECK: "ref"(%y) after(%s.done)
// REMARK: "stored_back"{{.*}}now stored as
ge.graph "stored_back" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x16x1x2xf32, NCHW>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %y, %y.done = ge.node Tanh "y"(%r) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %s, %s.done = ge.trans_data "s"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %back, %back.done = ge.trans_data "back"(%y) after(%s.done) : !ge.tensor<1x16x1x2xf32, NCHW>
  %ref, %ref.done = ge.variable "ref"(%back) {ref_var_src_var_name = "w"} : !ge.tensor<1x16x1x2xf32, NCHW>
  %out.done = ge.net_output "out"(%s) after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "momentum"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK: ge.identity "r"(%w)
// CHECK-NOT: trans_data
// CHECK: "ref"(%apply)
// REMARK: "momentum"{{.*}}now stored as
ge.graph "momentum" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x16x1x2xf32, NCHW>
  %m, %m.done = ge.variable "m" : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %g, %g.done = ge.data "g" index 0 : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%r, %m, %lr, %g, %lr) : (var, accum, lr, grad, momentum) -> (var: !ge.tensor<1x1x1x2x16xf32, NC1HWC0>)
  %back, %back.done = ge.trans_data "back"(%apply) : !ge.tensor<1x16x1x2xf32, NCHW>
  %ref, %ref.done = ge.variable "ref"(%back) {ref_var_src_var_name = "w"} : !ge.tensor<1x16x1x2xf32, NCHW>
  %out.done = ge.net_output "out" after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "momentum_padded"
// CHECK: ge.variable "w" {original_desc = {{.*}}NCHW{{.*}} : !ge.tensor<{{.*}}NC1HWC0>
// CHECK: "ref"(%back_to_NC1HWC0)
// REMARK: "momentum_padded"{{.*}}now stored as
ge.graph "momentum_padded" {
  %w, %w.done = ge.variable "w" : !ge.tensor<1x3x1x2xf32, NCHW>
  %m, %m.done = ge.variable "m" : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %g, %g.done = ge.data "g" index 0 : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %lr, %lr.done = ge.data "lr" index 1 : !ge.tensor<f32>
  %r, %r.done = ge.trans_data "r"(%w) : !ge.tensor<1x1x1x2x16xf32, NC1HWC0>
  %apply, %apply.done = ge.node ApplyMomentum "apply"(%r, %m, %lr, %g, %lr) : (var, accum, lr, grad, momentum) -> (var: !ge.tensor<1x1x1x2x16xf32, NC1HWC0>)
  %back, %back.done = ge.trans_data "back"(%apply) : !ge.tensor<1x3x1x2xf32, NCHW>
  %ref, %ref.done = ge.variable "ref"(%back) {ref_var_src_var_name = "w"} : !ge.tensor<1x3x1x2xf32, NCHW>
  %out.done = ge.net_output "out" after(%ref.done)
}
