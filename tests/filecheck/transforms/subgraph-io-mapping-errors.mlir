// RUN: ge-opt %s --split-input-file --verify-diagnostics --subgraph-io-mapping | filecheck %s

// CHECK: "a"{{.*}}: a subgraph's Data node needs an index
ge.graph "no_index" {
  %n.done = ge.node PartitionedCall "n" subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" : !ge.tensor<2xf32>
    }
  }
}

// -----

// CHECK: index 0 maps to input 0, which its parent lacks
ge.graph "no_such_input" {
  %n.done = ge.node PartitionedCall "n" subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
    }
  }
}

// -----

// CHECK: graph "body": result 0 maps to output 0, which its parent lacks
ge.graph "no_such_output" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.node PartitionedCall "n"(%x) subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %out.done = ge.net_output "out"(%a)
    }
  }
}
