// RUN: not ge-opt %s --resource-pair-add-control 2>&1 | filecheck %s

// The push takes what the pop gives. GE adds the edge and closes a cycle.
// CHECK: "StackPush"{{.*}}: an edge to "StackPop" would close a cycle
ge.graph "push_pop_cycle" {
  %s, %s.done = ge.stack "s" : !ge.tensor<resource>
  %StackPop, %StackPop.done = ge.stack_pop "StackPop"(%s) : !ge.tensor<2xf32>
  %StackPush, %StackPush.done = ge.stack_push "StackPush"(%s, %StackPop) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%StackPush)
}
