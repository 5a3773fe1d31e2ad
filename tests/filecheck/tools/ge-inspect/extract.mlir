// RUN: ge-inspect extract %s --around mul --depth 0 | filecheck %s --check-prefix=CUT
// RUN: ge-inspect extract %s --around mul --depth 0 --keep-sources --strip-metadata | filecheck %s --check-prefix=SOURCES
// RUN: ge-inspect extract %s --from split --to set -o %t.air && ge-opt %t.air --strip-metadata | filecheck %s --check-prefix=PATH
// RUN: ge-inspect extract %s --around m --depth 0 | filecheck %s --check-prefix=LOOP
// RUN: ge-inspect extract %s --around inner | filecheck %s --check-prefix=INNER
// RUN: not ge-inspect extract %s --from set --to split 2>&1 | filecheck %s --check-prefix=NO-PATH

ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<4xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [1.0, 2.0] : !ge.tensor<2xf32>
  %s, %s.1, %s.done = ge.node SplitD "split"(%x) : !ge.tensor<2xf32>, !ge.tensor<2xf32>
  %mul, %mul.done = ge.node AddN "mul"(%s.1, %c, %s.1) after(%w.done) id 7 : !ge.tensor<2xf32>
  %set, %set.done = ge.assign "set"(%w, %mul) : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%s, %next) : !ge.tensor<2xf32>
  %next, %next.done = ge.node NextIteration "next"(%m) : !ge.tensor<2xf32>
  %call, %call.done = ge.node PartitionedCall "call"(%x, %m) : !ge.tensor<2xf32> subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 1 {_parent_node_index = 1} : !ge.tensor<2xf32>
      %inner, %inner.done = ge.node Relu "inner"(%a) : (x) -> (y: !ge.tensor<2xf32> {_parent_node_index = 0})
      ge.return %inner
    }
  }
  %out.done = ge.net_output "out"(%call) after(%set.done)
}

// CUT:      ge.graph "g" {
// CUT-NEXT:   ge.data "split_output1" index 0 : !ge.tensor<2xf32>
// CUT-NEXT:   ge.data "c" index 1
// CUT-NEXT:   "mul"(%split_output1, %c, %split_output1) id 7 :
// CUT-NEXT:   ge.net_output "out"(%mul)

// SOURCES:      ge.const "c"
// SOURCES-NEXT: "mul"(%split_output1, %c, %split_output1) :

// PATH:      ge.data "x" index 0
// PATH-NEXT: ge.data "c" index 1
// PATH-NEXT: ge.data "w" index 2
// PATH:      ge.net_output "out"(%split) after(%set.done)

// LOOP:      ge.data "next" index 1
// LOOP-NEXT: ge.merge "m"(%split, %next)

// INNER:      ge.graph "body" {
// INNER-NEXT:   ge.data "a" index 0 : !ge.tensor<2xf32>
// INNER-NEXT:   "inner"(%a) : (x) -> (y: !ge.tensor<2xf32>)
// INNER-NEXT:   ge.net_output "output"(%inner)

// NO-PATH: no path leads from "set" to "split"; one leads the other way
