// RUN: ge-opt %s --resource-pair-remove-control --remarks 2> %t.remarks | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks

// Only the edge from a pop's own push goes.
ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<f32>
  %s, %s.done = ge.stack "s" : !ge.tensor<2xresource>
  %a.done = ge.stack_push "a/StackPush"(%s, %x)
  %b.done = ge.stack_push "b/StackPush"(%s, %x)
  %p, %p.done = ge.stack_pop "a/StackPop"(%s) after(%a.done, %x.done) : !ge.tensor<f32>
  %q, %q.done = ge.stack_pop "b/StackPop"(%s) after(%a.done) : !ge.tensor<f32>
}
// CHECK:      %[[A:[^ ]+]] = ge.stack_push "a/StackPush"
// CHECK:      "a/StackPop"(%s) after(%x.done) :
// CHECK-NEXT: "b/StackPop"(%s) after(%[[A]]) :
// REMARK: "a/StackPop": no longer runs after "a/StackPush"
// REMARK: "b/StackPop": left alone: it has no control edge from "b/StackPush"
