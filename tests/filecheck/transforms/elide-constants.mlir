// RUN: ge-opt %s --elide-constants=above=8 --remarks 2> %t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t
// RUN: ge-opt %s --elide-constants | filecheck %s --check-prefix=DEFAULT

// A tensor of exactly `above` bytes stays. Larger ones go, on any op and in subgraphs too.
// CHECK: "edge" value [1, 2] : !ge.tensor<2xi32>
// CHECK-NEXT: "over" value "0x" : !ge.tensor<9xi8>
// CHECK-NEXT: "call" {table = #ge.dense<"0x" : !ge.tensor<3xi32>>}
// CHECK: "inner" value "0x" : !ge.tensor<2xi64>
// REMARK: node "over": dropped the 9 bytes of its value
// DEFAULT-NOT: "0x"
// DEFAULT: "inner" value [1, 2]
ge.graph "main" {
  %edge, %edge.done = ge.const "edge" value [1, 2] : !ge.tensor<2xi32>
  %over, %over.done = ge.const "over" value [1, 2, 3, 4, 5, 6, 7, 8, 9] : !ge.tensor<9xi8>
  %call.done = ge.node Call "call" {table = #ge.dense<[1, 2, 3] : !ge.tensor<3xi32>>} subgraphs {
    ge.graph "body" {
      %inner, %inner.done = ge.const "inner" value [1, 2] : !ge.tensor<2xi64>
    }
  }
}
