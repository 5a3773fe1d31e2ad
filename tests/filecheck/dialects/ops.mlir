// RUN: GE_ROUNDTRIP
// Every op prints as it is written here.

ge.graph "sources" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [1.5, -2.0] : !ge.tensor<2xf32>
  %k, %k.done = ge.constant "k" value [true] : !ge.tensor<bool>
  %stripped, %stripped.done = ge.const "stripped" value "0x" : !ge.tensor<2xf32>
  %sum, %sum.done = ge.node Add "scope/sum"(%x, %c) after(%k.done) id 7 {alpha = 1} : !ge.tensor<2xf32>
  %odd.done = ge.node "My Op" "odd"
  ge.return %sum, %x
}
// CHECK-LABEL: ge.graph "sources" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
// CHECK-NEXT: %c, %c.done = ge.const "c" value [1.5, -2.0] : !ge.tensor<2xf32>
// CHECK-NEXT: %k, %k.done = ge.constant "k" value [true] : !ge.tensor<bool>
// CHECK-NEXT: %stripped, %stripped.done = ge.const "stripped" value "0x" : !ge.tensor<2xf32>
// CHECK-NEXT: %sum, %sum.done = ge.node Add "scope/sum"(%x, %c) after(%k.done) id 7 {alpha = 1} : !ge.tensor<2xf32>
// CHECK-NEXT: %odd.done = ge.node "My Op" "odd"
// CHECK-NEXT: ge.return %sum, %x
// CHECK-NEXT: }

ge.graph "state" attributes {step = 1} {
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %read, %read.done = ge.identity "read"(%w) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.ref_identity "ref"(%w) : !ge.tensor<2xf32>
  %set, %set.done = ge.assign "set"(%ref, %read) : !ge.tensor<2xf32>
  %w_ref, %w_ref.done = ge.variable "w_ref"(%set) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %push, %push.done = ge.stack_push "push"(%s, %read) : !ge.tensor<2xf32>
  %pop, %pop.done = ge.stack_pop "pop"(%s) after(%push.done) : !ge.tensor<2xf32>
  %train.done = ge.no_op "train" after(%set.done, %pop.done)
  %out.done = ge.net_output "out"(%pop) after(%train.done)
}
// CHECK-LABEL: ge.graph "state" attributes {step = 1} {
// CHECK-NEXT: %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
// CHECK-NEXT: %read, %read.done = ge.identity "read"(%w) : !ge.tensor<2xf32>
// CHECK-NEXT: %ref, %ref.done = ge.ref_identity "ref"(%w) : !ge.tensor<2xf32>
// CHECK-NEXT: %set, %set.done = ge.assign "set"(%ref, %read) : !ge.tensor<2xf32>
// CHECK-NEXT: %w_ref, %w_ref.done = ge.variable "w_ref"(%set) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
// CHECK-NEXT: %s, %s.done = ge.stack "s" : !ge.tensor<resource>
// CHECK-NEXT: %push, %push.done = ge.stack_push "push"(%s, %read) : !ge.tensor<2xf32>
// CHECK-NEXT: %pop, %pop.done = ge.stack_pop "pop"(%s) after(%push.done) : !ge.tensor<2xf32>
// CHECK-NEXT: %train.done = ge.no_op "train" after(%set.done, %pop.done)
// CHECK-NEXT: %out.done = ge.net_output "out"(%pop) after(%train.done)
// CHECK-NEXT: }

ge.graph "layouts" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4x5x32xf16, NHWC>
  %perm, %perm.done = ge.const "perm" value [0, 3, 1, 2] : !ge.tensor<4xi32>
  %t, %t.done = ge.transpose "t"(%x, %perm) : !ge.tensor<1x32x4x5xf16, NCHW>
  %d, %d.done = ge.transpose_d "d"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x32x4x5xf16, NCHW>
  %open, %open.done = ge.transpose_d "open"(%x) perm [0, 3, 1, 2] : !ge.tensor<?x32x?x5xf16, NCHW>
  %pack, %pack.done = ge.trans_data "pack"(%d) : !ge.tensor<1x2x4x5x16xf16, NC1HWC0>
}
// CHECK-LABEL: ge.graph "layouts" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4x5x32xf16, NHWC>
// CHECK-NEXT: %perm, %perm.done = ge.const "perm" value [0, 3, 1, 2] : !ge.tensor<4xi32>
// CHECK-NEXT: %t, %t.done = ge.transpose "t"(%x, %perm) : !ge.tensor<1x32x4x5xf16, NCHW>
// CHECK-NEXT: %d, %d.done = ge.transpose_d "d"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x32x4x5xf16, NCHW>
// CHECK-NEXT: %open, %open.done = ge.transpose_d "open"(%x) perm [0, 3, 1, 2] : !ge.tensor<?x32x?x5xf16, NCHW>
// CHECK-NEXT: %pack, %pack.done = ge.trans_data "pack"(%d) : !ge.tensor<1x2x4x5x16xf16, NC1HWC0>
// CHECK-NEXT: }

// A use may come before its definition, and a NextIteration may close a cycle.
ge.graph "loop" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %m, %m.1, %m.done = ge.merge "m"(%x, %next) : !ge.tensor<2xf32>, !ge.tensor<i32>
  %s, %s.1, %s.done = ge.switch "s"(%m, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %next, %next.done = ge.node NextIteration "next"(%s.1) : !ge.tensor<2xf32>
  %r, %r.1, %r.done = ge.framework_op RefSwitch "r"(%s, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
}
// CHECK-LABEL: ge.graph "loop" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
// CHECK-NEXT: %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
// CHECK-NEXT: %m, %m.1, %m.done = ge.merge "m"(%x, %next) : !ge.tensor<2xf32>, !ge.tensor<i32>
// CHECK-NEXT: %s, %s.1, %s.done = ge.switch "s"(%m, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
// CHECK-NEXT: %next, %next.done = ge.node NextIteration "next"(%s.1) : !ge.tensor<2xf32>
// CHECK-NEXT: %r, %r.1, %r.done = ge.framework_op RefSwitch "r"(%s, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
// CHECK-NEXT: }

// Each graph has its own names.
ge.graph "branches" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %if, %if.done = ge.if "if"(%x, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
      ge.return %x
    }
    ge.graph "else" {
      %call.done = ge.node PartitionedCall "call" subgraphs {
        ge.graph "inner" {
        }
      }
    }
  }
}
// CHECK-LABEL: ge.graph "branches" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
// CHECK-NEXT: %if, %if.done = ge.if "if"(%x, %x) : !ge.tensor<2xf32> subgraphs {
// CHECK-LABEL: ge.graph "then" {
// CHECK-NEXT: %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
// CHECK-NEXT: ge.return %x
// CHECK-NEXT: }
// CHECK-LABEL: ge.graph "else" {
// CHECK-NEXT: %call.done = ge.node PartitionedCall "call" subgraphs {
// CHECK-LABEL: ge.graph "inner" {
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }
// CHECK-NEXT: }

ge.graph "same_last_scope" {
  %n.done = ge.no_op "a/n"
  %n-2.done = ge.no_op "b/n" after(%n.done)
  %_1.done = ge.no_op "1"
}
// CHECK-LABEL: ge.graph "same_last_scope" {
// CHECK-NEXT: %n.done = ge.no_op "a/n"
// CHECK-NEXT: %n-2.done = ge.no_op "b/n" after(%n.done)
// CHECK-NEXT: %_1.done = ge.no_op "1"
// CHECK-NEXT: }
