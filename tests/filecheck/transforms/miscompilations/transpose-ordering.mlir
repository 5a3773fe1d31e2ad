// RUN: ge-opt %s --transpose-transdata | filecheck %s

// "read" follows "write" only through the transpose. GE drops that order.
// CHECK-LABEL: ge.graph "transpose_ordering"
// CHECK: ge.assign
// CHECK-NEXT: "tp"(%x) after(%write.done)
// CHECK-NEXT: "read"(%w) after(%x.done, %write.done)
ge.graph "transpose_ordering" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x2x2x3xf16, NHWC>
  %w, %w.done = ge.variable "w" : !ge.tensor<2xf32>
  %v, %v.done = ge.data "v" index 1 : !ge.tensor<2xf32>
  %write, %write.done = ge.assign "write"(%w, %v) : !ge.tensor<2xf32>
  %t, %t.done = ge.transpose_d "t"(%x) after(%write.done) perm [0, 3, 1, 2] : !ge.tensor<1x3x2x2xf16, NCHW>
  %p, %p.done = ge.trans_data "p"(%t) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %read, %read.done = ge.identity "read"(%w) after(%t.done) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%p, %read)
}
