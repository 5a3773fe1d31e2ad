// RUN: GE_ROUNDTRIP
// Bookkeeping prints as aliases, one for each distinct value.

ge.graph "g" meta #ge.meta<{}, {session = 1}> model #ge.meta<{version = 2}> {
  %a.done = ge.no_op "a" meta #ge.meta<{stream_id = 3}>
  %b.done = ge.no_op "b" meta #ge.meta<{stream_id = 3}>
  %c, %c.done = ge.data "c" : () -> (y: !ge.tensor<f32> #ge.meta<{}, {a = 1}, #ge.meta<{}, {b = 2}>>)
}
// CHECK:      #m0 = #ge.meta<{}, {session = 1}>
// CHECK-NEXT: #m1 = #ge.meta<{version = 2}>
// CHECK-NEXT: #m2 = #ge.meta<{stream_id = 3}>
// CHECK-NEXT: #m3 = #ge.meta<{}, {a = 1, b = 2}>
// CHECK:      ge.graph "g" meta #m0 model #m1 {
// CHECK-NEXT:   ge.no_op "a" meta #m2
// CHECK-NEXT:   ge.no_op "b" meta #m2
// CHECK-NEXT:   ge.data "c" : () -> (y: !ge.tensor<f32> #m3)
