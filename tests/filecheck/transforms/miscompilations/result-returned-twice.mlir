// RUN: ge-opt %s --subgraph-io-mapping | filecheck %s

// An output holds one mark. GE overwrites it, and loses result 0.
// CHECK-LABEL: ge.graph "result_returned_twice"
// CHECK: "r"(%a) {{.*}}{_parent_node_index = 0}
// CHECK-NEXT: ge.identity "r_result_1"(%r) {{.*}}{_parent_node_index = 1}
// CHECK-NEXT: ge.return %r, %r_result_1
ge.graph "result_returned_twice" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %call, %call.1, %call.done = ge.node PartitionedCall "call"(%x) : !ge.tensor<2xf32>, !ge.tensor<2xf32> subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%a) : !ge.tensor<2xf32>
      ge.return %r, %r
    }
  }
  %out.done = ge.net_output "out"(%call, %call.1)
}
