// RUN: ge-opt %s --split-input-file --variable-prepare --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --variable-prepare < %t | diff %t -

// Only the end of a chain gets a ref. Its data and control users wait for it.
// CHECK-LABEL: ge.graph "last_write"
// CHECK: ge.assign "a"(%w, %x) :
// CHECK-NEXT: ge.assign "b"(%a, %x) :
// CHECK-NEXT: ge.variable "w_TO_b_REF_0"(%b) {ref_var_src_var_name = "w"}
// CHECK-NEXT: "n" after(%b.done, %w_TO_b_REF_0.done)
// CHECK-NEXT: "out"(%b) after(%w_TO_b_REF_0.done)
// REMARK: variable-prepare: {{.*}}"b"{{.*}}: added the variable ref "w_TO_b_REF_0"
ge.graph "last_write" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %b, %b.done = ge.assign "b"(%a, %x) : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%b.done)
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "control_user_mid_chain"
// CHECK: ge.variable "w_TO_a_REF_0"(%a)
// CHECK-NEXT: "b"(%a, %x) after(%w_TO_a_REF_0.done)
// CHECK-NEXT: ge.variable "w_TO_b_REF_0"(%b)
// CHECK-NEXT: "n" after(%a.done, %w_TO_a_REF_0.done)
ge.graph "control_user_mid_chain" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %b, %b.done = ge.assign "b"(%a, %x) : !ge.tensor<2xf32>
  %n.done = ge.no_op "n" after(%a.done)
}

// -----

// CHECK-LABEL: ge.graph "only_read"
// CHECK-NOT: w_TO
// CHECK: "v_TO_a_REF_0"
// CHECK-NOT: w_TO
ge.graph "only_read" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %v, %v.done = ge.variable "v" : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%v, %w) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "ref_input_without_output"
// CHECK: ge.ref_identity "RefIdentity_w_0_TO_a_0"(%w)
// CHECK: Apply "a"(%RefIdentity_w_0_TO_a_0, %x)
// CHECK-NEXT: "w_TO_a_REF_0"(%RefIdentity_w_0_TO_a_0) after(%a.done)
// CHECK-NEXT: "out"(%a) after(%w_TO_a_REF_0.done)
ge.graph "ref_input_without_output" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Apply "a"(%w, %x) : (accum {ref_port_index = [0]}, grad) -> (y: !ge.tensor<2xf32>)
  %out.done = ge.net_output "out"(%a)
}

// -----

// CHECK-LABEL: ge.graph "stream_label"
// CHECK: "w_TO_a_REF_0"(%a) {{{.*}}_stream_label = "s"
// CHECK: "w_TO_b_REF_0"(%b) {ref_var_src_var_name = "w"}
ge.graph "stream_label" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) {_stream_label = "s"} : !ge.tensor<2xf32>
  %b, %b.done = ge.assign "b"(%w, %x) {_stream_label = ""} : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "has_a_ref"
// CHECK-NOT: _REF_
// REMARK: "a"{{.*}}: left alone: "w" has a ref here
ge.graph "has_a_ref" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %r, %r.done = ge.variable "r"(%a) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "ref_of_another_variable_and_taken_name"
// CHECK: "w_TO_a_REF_0_1"(%a) {ref_var_src_var_name = "w"}
ge.graph "ref_of_another_variable_and_taken_name" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %r, %r.done = ge.variable "w_TO_a_REF_0"(%a) {ref_var_src_var_name = "v"} : !ge.tensor<2xf32>
}

// -----

// The chain runs through it, but gets no ref where it ends there.
// CHECK-LABEL: ge.graph "framework_ref_switch"
// CHECK-NOT: _REF_
// CHECK: ge.assign "a"
// CHECK-NEXT: "w_TO_a_REF_0"(%a)
// REMARK: "s"{{.*}}: left alone: a FrameworkOp ends the chain
ge.graph "framework_ref_switch" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %c, %c.done = ge.data "c" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.framework_op RefSwitch "s"(%w, %c) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%s.1, %x) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "other_framework_op"
// CHECK-NOT: _REF_
ge.graph "other_framework_op" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %s, %s.done = ge.framework_op Other "s"(%w) : (ref) -> (ref: !ge.tensor<2xf32>)
  %a, %a.done = ge.assign "a"(%s, %x) : !ge.tensor<2xf32>
}

// -----

// A ref on one branch must not hold up the other.
// CHECK-LABEL: ge.graph "one_switch_output"
// CHECK: "f"(%s) after(%w_TO_s_REF_0.done)
// CHECK-NEXT: "t"(%s.1) :
ge.graph "one_switch_output" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %c, %c.done = ge.data "c" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.node RefSwitch "s"(%w, %c) : (data, pred) -> (data: !ge.tensor<2xf32>, other: !ge.tensor<2xf32>)
  %f, %f.done = ge.node Relu "f"(%s) : !ge.tensor<2xf32>
  %t, %t.done = ge.node Relu "t"(%s.1) : !ge.tensor<2xf32>
}

// -----

// A RefMerge needs the variable, not its value.
// CHECK-LABEL: ge.graph "ref_merge"
// CHECK: ge.ref_identity "m_0_identity"(%a) after(%w_TO_a_REF_0.done)
// CHECK-NEXT: "m"(%m_0_identity, %x) :
ge.graph "ref_merge" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %m, %m.done = ge.node RefMerge "m"(%a, %x) : !ge.tensor<2xf32>
}

// -----

// The variable must not be read before "n".
// CHECK-LABEL: ge.graph "merge_with_control_input"
// CHECK: ge.ref_identity "m_0_identity"(%a) after(%w_TO_a_REF_0.done)
// CHECK-NEXT: "m"(%m_0_identity, %x) after(%n.done) :
ge.graph "merge_with_control_input" {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.no_op "n"
  %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%a, %x) after(%n.done) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "subgraph"
// CHECK: "w_TO_a_REF_0"(%a)
ge.graph "subgraph" {
  %call.done = ge.node PartitionedCall "call" subgraphs {
    ge.graph "body" {
      %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
      %a, %a.done = ge.assign "a"(%w, %x) : !ge.tensor<2xf32>
    }
  }
}
