// RUN: ge-opt %s --split-input-file --verify-diagnostics --parsing-diagnostics \
// RUN:   --allow-unregistered-dialect | filecheck %s

// CHECK: split.mlir: graph "g": two nodes are named "n"
ge.graph "g" {
  %a.done = ge.no_op "n"
  %b.done = ge.no_op "n"
}

// -----

// Lines count from the start of the file, not of the part.
// CHECK: split.mlir:14:10: expected a name, in quotes
ge.graph {}

// -----

// CHECK: "unknown.op"
"unknown.op"() : () -> ()
