// RUN: ge-opt %s --split-input-file --subgraph-io-mapping --remarks > %t 2> %t.remarks
// RUN: filecheck %s < %t
// RUN: filecheck %s --check-prefix=REMARK < %t.remarks
// RUN: ge-opt --split-input-file --subgraph-io-mapping < %t | diff %t -

// Input 0 is the condition. Marks go on NetOutput's inputs or on what is returned.
// CHECK-LABEL: ge.graph "if"
// CHECK: "x" index 1 :
// CHECK: "a" index 0 {_parent_node_index = 1}
// CHECK-NEXT: "out"(%a) : (x0 {_parent_node_index = 0})
// CHECK: "b" index 0 {_parent_node_index = 1}
// CHECK-NEXT: "r"(%b) {{.*}}!ge.tensor<2xf32> {_parent_node_index = 0}
// REMARK: subgraph-io-mapping: {{.*}}"if"{{.*}}: mapped graph "then"
ge.graph "if" {
  %c, %c.done = ge.data "c" index 0 : !ge.tensor<bool>
  %x, %x.done = ge.data "x" index 1 : !ge.tensor<2xf32>
  %if, %if.done = ge.if "if"(%c, %x) : !ge.tensor<2xf32> subgraphs {
    ge.graph "then" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %out.done = ge.net_output "out"(%a)
    }
    ge.graph "else" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
      %r, %r.done = ge.node Relu "r"(%b) : !ge.tensor<2xf32>
      ge.return %r
    }
  }
}

// -----

// CHECK-LABEL: ge.graph "case"
// CHECK: "a" index 0 {_parent_node_index = 1}
ge.graph "case" {
  %c, %c.done = ge.data "c" index 0 : !ge.tensor<i32>
  %x, %x.done = ge.data "x" index 1 : !ge.tensor<2xf32>
  %n.done = ge.node Case "n"(%c, %x) subgraphs {
    ge.graph "first" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
    }
  }
}

// -----

// The condition's result is no output of the loop.
// CHECK-LABEL: ge.graph "while"
// CHECK: "a" index 0 {_parent_node_index = 0}
// CHECK-NEXT: "out"(%a){{$}}
// CHECK: "b" index 0 {_parent_node_index = 0}
// CHECK-NEXT: "out"(%b) : (x0 {_parent_node_index = 0})
ge.graph "while" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<bool>
  %n, %n.done = ge.node While "n"(%x) : !ge.tensor<bool> subgraphs {
    ge.graph "cond" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<bool>
      %out.done = ge.net_output "out"(%a)
    }
    ge.graph "body" {
      %b, %b.done = ge.data "b" index 0 : !ge.tensor<bool>
      %out.done = ge.net_output "out"(%b)
    }
  }
}

// -----

// The body gets neither the limit nor the step.
// CHECK-LABEL: ge.graph "for"
// CHECK: "i" index 0 {_parent_node_index = 0}
// CHECK-NEXT: "a" index 1 {_parent_node_index = 3}
ge.graph "for" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<i32>
  %n, %n.done = ge.node For "n"(%x, %x, %x, %x) : !ge.tensor<i32> subgraphs {
    ge.graph "body" {
      %i, %i.done = ge.data "i" index 0 : !ge.tensor<i32>
      %a, %a.done = ge.data "a" index 1 : !ge.tensor<i32>
      %out.done = ge.net_output "out"(%a)
    }
  }
}

// -----

// CHECK-LABEL: ge.graph "nested_calls"
// CHECK: "a" index 0 {_parent_node_index = 0}
// CHECK: "b" index 0 {_parent_node_index = 0}
ge.graph "nested_calls" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.node PartitionedCall "n"(%x) subgraphs {
    ge.graph "outer" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
      %m.done = ge.node PartitionedCall "m"(%a) subgraphs {
        ge.graph "inner" {
          %b, %b.done = ge.data "b" index 0 : !ge.tensor<2xf32>
        }
      }
    }
  }
}

// -----

// CHECK-LABEL: ge.graph "unknown_parent"
// CHECK-NOT: _parent_node_index
// REMARK: left alone: no index maps are registered for Custom
ge.graph "unknown_parent" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.node Custom "n"(%x) subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 : !ge.tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: ge.graph "mapped_already"
// CHECK: "a" index 0 {_parent_node_index = 1}
// REMARK: left alone: graph "body" is mapped already
ge.graph "mapped_already" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.node PartitionedCall "n"(%x, %x) subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 {_parent_node_index = 1} : !ge.tensor<2xf32>
    }
  }
}

// -----

// CHECK-LABEL: ge.graph "partly_mapped"
// CHECK: "a" index 0 {_parent_node_index = 0}
// CHECK-NEXT: "b" index 1 {_parent_node_index = 1}
ge.graph "partly_mapped" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %n.done = ge.node PartitionedCall "n"(%x, %x) subgraphs {
    ge.graph "body" {
      %a, %a.done = ge.data "a" index 0 {_parent_node_index = 1} : !ge.tensor<2xf32>
      %b, %b.done = ge.data "b" index 1 : !ge.tensor<2xf32>
    }
  }
}
