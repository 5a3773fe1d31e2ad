// RUN: ge-opt %s --transpose-transdata | filecheck %s

// The perm also swaps H and W. GE fuses it and loses the swap.
// CHECK-LABEL: ge.graph "wrong_perm"
// CHECK: ge.transpose_d "t"(%x)
// CHECK-NEXT: ge.trans_data "p"(%t)
ge.graph "wrong_perm" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2x2x3xf16, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 2, 1] : !ge.tensor<1x3x2x2xf16, NCHW>
  %p, %p.done = ge.trans_data "p"(%t) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%p)
}
