// RUN: ge-opt %s --split-input-file --remove-redundant-control --check --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --remove-redundant-control < %t | diff %t -

// CHECK-LABEL: ge.graph "implied"
// CHECK: "c"(%b) :
// REMARK: "implied"{{.*}}"c": its control edge from "a" is implied
ge.graph "implied" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Abs "b"(%a) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Relu "c"(%b) after(%a.done, %b.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c)
}

// -----

// CHECK-LABEL: ge.graph "needed_once"
// CHECK: "c"(%b) after(%a.done) :
ge.graph "needed_once" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %b, %b.done = ge.node Abs "b"(%x) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Relu "c"(%b) after(%a.done, %a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c)
}

// -----

// The edge makes "c" dead with its branch, which the path through the Merge does not.
// CHECK-LABEL: ge.graph "through_merge"
// CHECK: "c"(%m) after(%a.done)
ge.graph "through_merge" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%s) : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%a, %s.1) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Relu "c"(%m) after(%a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c)
}

// -----

// CHECK-LABEL: ge.graph "into_merge"
// CHECK: "m"(%a, %s.1) after(%a.done)
ge.graph "into_merge" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%s) : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%a, %s.1) after(%a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%m)
}

// -----

// CHECK-LABEL: ge.graph "through_trigger"
// CHECK: "c"(%x) after(%t.done, %a.done)
ge.graph "through_trigger" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s, %s.1, %s.done = ge.switch "s"(%x, %p) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %a, %a.done = ge.node Neg "a"(%s) : !ge.tensor<2xf32>
  %t.done = ge.node ControlTrigger "t" after(%a.done)
  %c, %c.done = ge.node Relu "c"(%x) after(%t.done, %a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c)
}

// -----

// The edge from a push to its pop is taken out before a run, so it implies nothing.
// CHECK-LABEL: ge.graph "through_stack_edge"
// CHECK: "c"(%pop) after(%a.done)
ge.graph "through_stack_edge" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %h, %h.done = ge.stack "h" : !ge.tensor<resource>
  %a, %a.done = ge.node Neg "a"(%x) : !ge.tensor<2xf32>
  %push, %push.done = ge.stack_push "push"(%h, %a) : !ge.tensor<2xf32>
  %pop, %pop.done = ge.stack_pop "pop"(%h) after(%push.done) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Relu "c"(%pop) after(%a.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%c)
}

// -----

// CHECK-LABEL: ge.graph "subgraph"
// CHECK: "r"(%a) :
ge.graph "subgraph" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %f, %f.done = ge.if "f"(%p, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) after(%a.done) : !ge.tensor<2xf32>
      ge.return %r
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      ge.return %b
    }
  }
  %out.done = ge.net_output "out"(%f)
}
