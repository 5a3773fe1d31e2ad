ge.graph "transpose" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<8x7x7x32xf16, NHWC>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 3, 1, 2] : !ge.tensor<8x32x7x7xf16, NCHW>
  %p, %p.done = ge.trans_data "p"(%t) : !ge.tensor<8x2x7x7x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%p)
}
