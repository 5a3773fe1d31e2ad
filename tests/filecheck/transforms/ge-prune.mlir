// RUN: ge-opt %s --split-input-file --ge-prune --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --ge-prune < %t | diff %t -

// CHECK-LABEL: ge.graph "dead_chain"
// CHECK: "unused"
// CHECK-NEXT: "out"(%x)
// REMARK: "dead_chain"{{.*}}"b": removed, since nothing uses it
ge.graph "dead_chain" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %unused, %unused.done = ge.data "unused" index 1 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Relu "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Neg "b"(%a) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%x)
}

// -----

// CHECK-LABEL: ge.graph "order_stays"
// CHECK-NOT: Neg
// CHECK: "b"(%y) after(%x.done)
// REMARK: "order_stays"{{.*}}"a": removed; what waited for it waits for its inputs
ge.graph "order_stays" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Relu "b"(%y) after(%a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "effects_stay"
// CHECK: "set"
// CHECK-NEXT: "u"
// CHECK-NEXT: "call"
// CHECK-NEXT: "train"
ge.graph "effects_stay" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %set, %set.done = ge.assign "set"(%w, %x) : !ge.tensor<2xf32>
  %u, %u.done = ge.node Unknown "u"(%x) : !ge.tensor<2xf32>
  %call, %call.done = ge.node PartitionedCall "call"(%x) : !ge.tensor<2xf32>
  %train.done = ge.no_op "train" after(%set.done)
  %out.done = ge.net_output "out"(%x)
}

// -----

// CHECK-LABEL: ge.graph "no_outputs"
// CHECK: "w"
// CHECK-NEXT: "a"
ge.graph "no_outputs" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %a, %a.done = ge.node Relu "a"(%x) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "branch_mark"
// CHECK: "t"(%s.1)
// CHECK-NEXT: "n"(%x) after(%t.done)
ge.graph "branch_mark" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %t, %t.done = ge.identity "t"(%s.1) : !ge.tensor<2xf32>
  %n, %n.done = ge.node Neg "n"(%x) after(%t.done) : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%s, %n) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%m)
}

// -----

// CHECK-LABEL: ge.graph "unused_variable"
// CHECK: "x"
// CHECK-NEXT: "out"
// REMARK: "unused_variable"{{.*}}"w": removed, since nothing reads or writes it
ge.graph "unused_variable" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %n, %n.done = ge.node Neg "n"(%w) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%x)
}

// -----

// CHECK-LABEL: ge.graph "variable_written_by_name"
// CHECK: ge.variable "w"
// CHECK: "ref"(%n)
ge.graph "variable_written_by_name" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %n, %n.done = ge.node Neg "n"(%x) : !ge.tensor<2xf32>
  %ref, %ref.done = ge.variable "ref"(%n) {ref_var_src_var_name = "w"} : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%x) after(%ref.done)
}

// -----

// CHECK-LABEL: ge.graph "pure_if"
// CHECK: "p"
// CHECK-NEXT: "out"
ge.graph "pure_if" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%x)
}

// -----

// CHECK-LABEL: ge.graph "if_with_write"
// CHECK: ge.if
// CHECK: "set"
// CHECK-NEXT: ge.return
ge.graph "if_with_write" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %inner, %inner.done = ge.variable "inner" : !ge.tensor<2xf32>
      %set, %set.done = ge.assign "set"(%inner, %a) : !ge.tensor<2xf32>
      %dead, %dead.done = ge.node Neg "dead"(%a) : !ge.tensor<2xf32>
      ge.return %a
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%x)
}

// -----

// CHECK-LABEL: ge.graph "route_into_a_variable"
// CHECK: ge.variable "w"
// CHECK-NEXT: ge.ref_identity "stores"(%x)
// CHECK-NEXT: "out"
// REMARK: "route_into_a_variable"{{.*}}"routes": removed, since nothing uses it
ge.graph "route_into_a_variable" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %routes, %routes.done = ge.ref_identity "routes"(%x) : !ge.tensor<2xf32>
  %stores, %stores.done = ge.ref_identity "stores"(%x) : (x) -> (y: !ge.tensor<2xf32> {ref_var_src_var_name = "w"})
  %out.done = ge.net_output "out"(%x)
}
