// RUN: ge-opt %s --resource-pair-add-control | filecheck %s

// Both pushes have the key "a". GE orders only the last.
// CHECK-LABEL: ge.graph "pushes_share_key"
// CHECK: "aStackPop"(%s) after(%aStackPush.done, %StackPusha.done)
ge.graph "pushes_share_key" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %aStackPush, %aStackPush.done = ge.stack_push "aStackPush"(%s, %x) : !ge.tensor<2xf32>
  %StackPusha, %StackPusha.done = ge.stack_push "StackPusha"(%s, %x) : !ge.tensor<2xf32>
  %aStackPop, %aStackPop.done = ge.stack_pop "aStackPop"(%s) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%aStackPop)
}
