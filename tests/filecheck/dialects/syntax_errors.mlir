// RUN: ge-opt %s --split-input-file --parsing-diagnostics | filecheck %s
// What the parser refuses. Each message names its line and column.

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a name, in quotes
ge.graph {}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected the node's name, in quotes
ge.graph "g" {
  %n.done = ge.no_op n
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected an op type
ge.graph "g" {
  %n.done = ge.node 1
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: a name must be UTF-8
ge.graph "g" {
  %n.done = ge.no_op "\FF"
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: %gone is not defined in this graph
ge.graph "g" {
  %n.done = ge.no_op "n" after(%gone)
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: %x is not defined in this graph
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2xf32>
  %p.done = ge.node Call "p" subgraphs {
    ge.graph "inner" { ge.return %x }
  }
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: %gone is not defined in the graph that ends here
ge.graph "g" {
  %n.done = "ge.node"(%gone) <{node_name = "n", node_type = "Op", node_ports = #ge.ports<(x) -> ()>}> : (!ge.tensor<2xf32>) -> (!ge.control)
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: the node has 1 inputs, but 2 ports are set
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n.done = ge.node Op "n"(%x) : (a, b) -> ()
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: every output needs a type
ge.graph "g" {
  %n, %n.done = ge.node Op "n" : () -> (y)
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a port name
ge.graph "g" {
  %n.done = ge.node Op "n" : (1) -> ()
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: 9223372036854775808 does not fit in 64 bits
ge.graph "g" {
  %n.done = ge.no_op "n" id 9223372036854775808
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: index is given twice
ge.graph "g" {
  %n, %n.done = ge.data "n" index 0 {index = 1} : !ge.tensor<2xf32>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: an attribute is given twice
ge.graph "g" {
  %n.done = ge.no_op "n" {a = 1, a = 2}
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected an attribute name
ge.graph "g" {
  %n.done = ge.no_op "n" {1 = 1}
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a #ge.meta
ge.graph "g" {
  %n.done = ge.no_op "n" meta 1
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a !ge.tensor, not tensor<2xf32>
ge.graph "g" {
  %n, %n.done = ge.data "n" : tensor<2xf32>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: unknown element type 'f31'
ge.graph "g" {
  %n, %n.done = ge.data "n" : !ge.tensor<2xf31>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected an element type
ge.graph "g" {
  %n, %n.done = ge.data "n" : !ge.tensor<>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a layout
ge.graph "g" {
  %n, %n.done = ge.data "n" : !ge.tensor<2xf32, 1>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: 9223372036854775808 is not a valid dim
ge.graph "g" {
  %n, %n.done = ge.data "n" : !ge.tensor<9223372036854775808xf32>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: a value needs exactly one output type
ge.graph "g" {
  %n.done = ge.const "n" value [1]
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: a constant of type !ge.tensor<2xf32> takes 8 bytes, not 4
ge.graph "g" {
  %n, %n.done = ge.const "n" value [1.0] : !ge.tensor<2xf32>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: an element does not fit ui8
ge.graph "g" {
  %n, %n.done = ge.const "n" value [256] : !ge.tensor<ui8>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: give bf16 elements as bytes
ge.graph "g" {
  %n, %n.done = ge.const "n" value [1.0] : !ge.tensor<bf16>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected bytes as "0x..."
ge.graph "g" {
  %n, %n.done = ge.const "n" value "0xZZ" : !ge.tensor<i8>
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: a constant of type !ge.tensor<2xi8> takes 2 bytes, not 1
ge.graph "g" {
  %n.done = ge.no_op "n" {a = #ge.dense<[1] : !ge.tensor<2xi8>>}
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected bytes in base64
ge.graph "g" {
  %n.done = ge.no_op "n" {a = #ge.bytes<"!">}
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected a name
ge.graph "g" {
  %n.done = ge.no_op "n" {a = #ge.named<{}>}
}

// -----

// CHECK: syntax_errors.mlir:{{[0-9]+:[0-9]+}}: expected one of untyped, string, int,
ge.graph "g" {
  %n.done = ge.no_op "n" {a = #ge.list<real []>}
}

// -----

// CHECK: a splat has at most 16777216 elements
ge.graph "g" {
  %n.done = ge.node Op "n" {a = dense<1> : tensor<4000000000xi32>}
}

// -----

// CHECK: a tensor has at most 64 dims
ge.graph "g" {
  %x:2 = ge.data "x" : !ge.tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
}

// -----

// CHECK: has 2 elements; stripped data is "0x"
ge.graph "g" {
  %c:2 = ge.const "c" value [] : !ge.tensor<2xf32>
}
