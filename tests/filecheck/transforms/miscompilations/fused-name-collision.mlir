// RUN: ge-opt %s --transpose-transdata | filecheck %s

// GE names the fused node "tp" although that name is taken.
// CHECK-LABEL: ge.graph "fused_name_collision"
// CHECK: Relu "tp"(%x)
// CHECK-NEXT: ge.trans_data "tp_1"(%x)
// CHECK-NEXT: "out"(%tp, %tp_1)
ge.graph "fused_name_collision" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2x2x3xf16, NHWC>
  %tp, %tp.done = ge.node Relu "tp"(%x) : !ge.tensor<1x2x2x3xf16, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : !ge.tensor<1x3x2x2xf16, NCHW>
  %p, %p.done = ge.trans_data "p"(%t) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%tp, %p)
}
