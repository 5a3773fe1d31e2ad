// RUN: ge-opt %s --split-input-file --verify-diagnostics --resource-pair-add-control | filecheck %s

// CHECK: "a/StackPush_1"{{.*}}: found no StackPop named "a/StackPop_1"
ge.graph "no_pop" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.stack_push "a/StackPush_1"(%s, %x) : !ge.tensor<2xf32>
  %b, %b.done = ge.stack_pop "b/StackPop_1"(%s) : !ge.tensor<2xf32>
}

// -----

// CHECK: "save"{{.*}}: found no StackPop named "saveStackPop"
ge.graph "name_without_the_type" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %save, %save.done = ge.stack_push "save"(%s, %x) : !ge.tensor<2xf32>
}

// -----

// CHECK: /StackPush"{{.*}}: an edge to "{{[ab]}}/StackPop" would close a cycle
ge.graph "cycle_through_two_pairs" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.stack_pop "a/StackPop"(%s) : !ge.tensor<2xf32>
  %b, %b.done = ge.stack_pop "b/StackPop"(%s) : !ge.tensor<2xf32>
  %c, %c.done = ge.stack_push "a/StackPush"(%s, %b) : !ge.tensor<2xf32>
  %d, %d.done = ge.stack_push "b/StackPush"(%s, %a) : !ge.tensor<2xf32>
}
