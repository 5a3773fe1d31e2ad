// RUN: ge-opt %s --split-input-file --verify-diagnostics | filecheck %s
// What the verifiers refuse.

// CHECK: graph "g", node "n": perm [0, 0] is not a permutation
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.transpose_d "n"(%x) perm [0, 0] : !ge.tensor<2x2xf32>
}

// -----

// CHECK: graph "g", node "n": perm [0, 2, 1] does not fit rank 2
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.transpose_d "n"(%x) perm [0, 2, 1] : !ge.tensor<3x2xf32>
}

// -----

// CHECK: graph "g", node "n": perm [1, 0] gives shape [3, 2], not [2, 3]
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.transpose_d "n"(%x) perm [1, 0] : !ge.tensor<2x3xf32>
}

// -----

// CHECK: graph "g", node "n": perm must be a list of integers
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.transpose_d "n"(%x) : !ge.tensor<3x2xf32>
}

// -----

// CHECK: graph "g", node "n": cannot turn f32 into f16
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.transpose_d "n"(%x) perm [1, 0] : !ge.tensor<3x2xf16>
}

// -----

// CHECK: graph "g", node "n": cannot turn f32 into i8
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.trans_data "n"(%x) : !ge.tensor<2x3xi8>
}

// -----

// CHECK: graph "g", node "n": <1x32x4x5xf16, NCHW> in NC1HWC0 has shape [1, 2, 4, 5, 16], not [1, 3, 4, 5, 16]
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.trans_data "n"(%x) : (src: !ge.tensor<1x32x4x5xf16, NCHW>) -> (dst: !ge.tensor<1x3x4x5x16xf16, NC1HWC0>)
}

// -----

// CHECK: graph "g", node "n": 3 filters do not divide into 2 groups
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.trans_data "n"(%x) : (src: !ge.tensor<3x4x1x1xf16, NCHW>) -> (dst: !ge.tensor<1x1x16x16xf16, "FRACTAL_Z:2">)
}

// -----

// CHECK: graph "g", node "n": FRACTAL_Z_C04 holds at most 4 channels, not 5
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.trans_data "n"(%x) : (src: !ge.tensor<3x5x1x1xf16, NCHW>) -> (dst: !ge.tensor<1x1x16x16xf16, FRACTAL_Z_C04>)
}

// -----

// CHECK: graph "g", node "n": index must be an integer
ge.graph "g" {
  %n, %n.done = ge.data "n" {index = "0"} : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": value must be a #ge.dense
ge.graph "g" {
  %n, %n.done = ge.const "n" {value = 1} : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": a FrameworkOp needs its original_type
ge.graph "g" {
  %n.done = ge.framework_op "" "n"
}

// -----

// CHECK: graph "g", node "n": Assign takes 2 inputs, not 1
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.assign "n"(%x) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": Switch takes 2 outputs, not 1
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.switch "n"(%x, %x) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": Merge takes at least 1 input, not 0
ge.graph "g" {
  %n, %n.done = ge.merge "n" : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": Variable takes 0 or 1 input, not 2
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.variable "n"(%x, %x) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": If takes 2 subgraphs, not 0
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n.done = ge.if "n"(%x)
}

// -----

// CHECK: graph "g", node "n": Identity cannot have an unset input before a set one
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.identity "n"(%x) : (unset a, b) -> (y: !ge.tensor<2xf32>)
}

// -----

// CHECK: graph "g", node "n": operand 0 must be a tensor, not !ge.control
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n, %n.done = ge.identity "n"(%x.done) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g", node "n": operand 0 must be a control token, not !ge.tensor<2x3xf32>
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %n.done = ge.no_op "n" after(%x)
}

// -----

// CHECK: graph "g", node "n": an output port cannot be unset or have a type of its own
ge.graph "g" {
  %n, %n.done = ge.node Op "n" : () -> (unset y: !ge.tensor<2xf32>)
}

// -----

// CHECK: graph "g", node "n": its region must hold one or more ge.graph ops, and nothing else
ge.graph "g" {
  %n.done = ge.node Op "n" subgraphs {}
}

// -----

// CHECK: graph "g", node "n": 1 ports are set, for 0 operands
ge.graph "g" {
  %n.done = "ge.node"() <{node_name = "n", node_type = "Op", node_ports = #ge.ports<(x) -> ()>}> : () -> (!ge.control)
}

// -----

// CHECK: graph "g", node "n": results must be 1 tensors, then a control token
ge.graph "g" {
  %n.done = "ge.node"() <{node_name = "n", node_type = "Op", node_ports = #ge.ports<() -> (y)>}> : () -> (!ge.control)
}

// -----

// CHECK: graph "inner", node "n": operand 0 is not the result of a node of this graph
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2xf32>
  %p.done = ge.node Call "p" subgraphs {
    "ge.graph"() <{graph_name = "inner"}> ({
      %n.done = "ge.node"(%x) <{node_name = "n", node_type = "Op", node_ports = #ge.ports<(x) -> ()>}> : (!ge.tensor<2xf32>) -> (!ge.control)
    }) : () -> ()
  }
}

// -----

// CHECK: ge.return takes results of its own graph's nodes
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2xf32>
  %p.done = ge.node Call "p" subgraphs {
    "ge.graph"() <{graph_name = "inner"}> ({
      ge.return %x
    }) : () -> ()
  }
}

// -----

// CHECK: graph "g": two nodes are named "n"
ge.graph "g" {
  %a.done = ge.no_op "n"
  %b.done = ge.no_op "n"
}

// -----

// CHECK: graph "g": illegal cycle "{{[ab]}}" -> "{{[ab]}}" -> "{{[ab]}}"
ge.graph "g" {
  %a, %a.done = ge.identity "a"(%b) : !ge.tensor<2xf32>
  %b, %b.done = ge.identity "b"(%a) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g": illegal cycle "n" -> "n"
ge.graph "g" {
  %n.done = ge.no_op "n" after(%n.done)
}

// -----

// CHECK: graph "g": illegal cycle "{{[mn]}}" -> "{{[mn]}}" -> "{{[mn]}}"
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  %m, %m.done = ge.merge "m"(%x, %n) : !ge.tensor<2xf32>
  %n, %n.done = ge.identity "n"(%m) : !ge.tensor<2xf32>
}

// -----

// CHECK: graph "g": ge.return must stand last
ge.graph "g" {
  %x, %x.done = ge.data "x" : !ge.tensor<2x3xf32>
  ge.return %x
  %n.done = ge.no_op "n"
}

// -----

// CHECK: graph "g": arith.constant must stand outside the graph
ge.graph "g" {
  %c = arith.constant 1 : i32
}

// -----

// CHECK: ge.no_op must be directly inside a ge.graph
%top.done = ge.no_op "top"

// -----

// CHECK: ge.graph has no property 'colour'
"ge.graph"() <{graph_name = "g", colour = 1}> ({}) : () -> ()

// -----

// CHECK: property 'graph_name' of ge.graph must be a string
"ge.graph"() <{graph_name = 1}> ({}) : () -> ()

// -----

// CHECK: graph "g": expected one block, no operands, no results
"ge.graph"() <{graph_name = "g"}> : () -> ()
