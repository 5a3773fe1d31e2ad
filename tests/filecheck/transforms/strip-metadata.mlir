// RUN: ge-opt %s --strip-metadata > %t
// RUN: filecheck %s < %t
// RUN: ge-opt --strip-metadata < %t | diff %t -

// Ids and every #ge.meta go. Attributes of nodes and of ports stay.
// CHECK-NOT: #ge.meta
// CHECK: ge.graph "main" {
// CHECK-NEXT: ge.data "x" index 0 {kept = 1} : !ge.tensor<2xf32>{{$}}
// CHECK-NEXT: ge.const "c" value [1, 2] : !ge.tensor<2xi32>{{$}}
// CHECK-NEXT: "call"(%x) : (a {ref_port_index = [0]}) -> () subgraphs {
// CHECK-NEXT: ge.graph "body" {
// CHECK-NEXT: ge.no_op "n"{{$}}
#m = #ge.meta<{size = 64}>
ge.graph "main" meta #m model #m {
  %x, %x.done = ge.data "x" id 3 index 0 {kept = 1} : () -> (y: !ge.tensor<2xf32> #m) meta #m
  %c, %c.done = ge.const "c" value [1, 2] #m : !ge.tensor<2xi32>
  %call.done = ge.node PartitionedCall "call"(%x) : (a {ref_port_index = [0]} #m) -> () subgraphs {
    ge.graph "body" meta #m {
      %n.done = ge.no_op "n" id 4 meta #m
    }
  }
}
