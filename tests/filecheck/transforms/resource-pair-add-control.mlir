// RUN: ge-opt %s --split-input-file --resource-pair-add-control --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --resource-pair-add-control < %t | diff %t -

// Only the last mention of the type is dropped. A pop may stand alone.
// CHECK-LABEL: ge.graph "paired_by_name"
// CHECK: "StackPush/StackPop_1"(%s) after(%StackPush_1.done) :
// CHECK-NEXT: "StackPush/StackPop_2"(%s) :
// REMARK: resource-pair-add-control: {{.*}}: now runs after "StackPush/StackPush_1"
ge.graph "paired_by_name" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.stack_push "StackPush/StackPush_1"(%s, %x) : !ge.tensor<2xf32>
  %b, %b.done = ge.stack_pop "StackPush/StackPop_1"(%s) : !ge.tensor<2xf32>
  %c, %c.done = ge.stack_pop "StackPush/StackPop_2"(%s) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "ordered_already"
// CHECK: "StackPop"(%s) after(%StackPush.done) :
// REMARK: left alone: it runs after "StackPush" already
ge.graph "ordered_already" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %StackPush, %StackPush.done = ge.stack_push "StackPush"(%s, %x) : !ge.tensor<2xf32>
  %StackPop, %StackPop.done = ge.stack_pop "StackPop"(%s) after(%StackPush.done) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "back_edge_is_no_cycle"
// CHECK: "StackPop"(%s) after(%StackPush.done)
ge.graph "back_edge_is_no_cycle" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %m, %m.done = ge.merge "m"(%x, %next) : !ge.tensor<2xf32>
  %StackPush, %StackPush.done = ge.stack_push "StackPush"(%s, %m) : !ge.tensor<2xf32>
  %StackPop, %StackPop.done = ge.stack_pop "StackPop"(%s) : !ge.tensor<2xf32>
  %next, %next.done = ge.node NextIteration "next"(%StackPop) : !ge.tensor<2xf32>
}

// -----

// CHECK-LABEL: ge.graph "subgraph"
// CHECK: "StackPop"(%s) after(%StackPush.done)
ge.graph "subgraph" {
  %call.done = ge.node PartitionedCall "call" subgraphs {
    ge.graph "body" {
      %s, %s.done = ge.stack "s" : !ge.tensor<resource>
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
      %StackPush, %StackPush.done = ge.stack_push "StackPush"(%s, %x) : !ge.tensor<2xf32>
      %StackPop, %StackPop.done = ge.stack_pop "StackPop"(%s) : !ge.tensor<2xf32>
    }
  }
}
