// RUN: ge-opt %s --transpose-transdata | filecheck %s

// GE counts only nodes as users, and removes a transpose that is returned.
// A NetOutput would be a user, so this graph has none.
// CHECK-LABEL: ge.graph "transpose_is_output"
// CHECK: ge.transpose_d "t"(%x)
// CHECK-NEXT: "tp"(%x)
// CHECK-NEXT: ge.return %t, %tp
ge.graph "transpose_is_output" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2x2x3xf16, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x3x2x2xf16, NCHW>
  %p, %p.done = ge.trans_data "p"(%t) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  ge.return %t, %p
}
