// A residual block that unpacks its tensors for the Add and the Relu: try `ge-opt --ge-optimize`.
#image = #ge.meta<{}, {origin_format = "NCHW", origin_shape = [8, 32, 14, 14]}>
#filter = #ge.meta<{}, {origin_format = "NCHW", origin_shape = [32, 32, 3, 3]}>
ge.graph "residual" {
  %x, %x.done = ge.data "x" index 0 : () -> (y: !ge.tensor<8x2x14x14x16xf16, NC1HWC0> #image)
  %w, %w.done = ge.variable "w" : () -> (y: !ge.tensor<18x2x16x16xf16, FRACTAL_Z> #filter)
  %conv, %conv.done = ge.node Conv2D "conv"(%x, %w) {pads = [1, 1, 1, 1], strides = [1, 1, 1, 1]} : !ge.tensor<8x2x14x14x16xf16, NC1HWC0>
  %a, %a.done = ge.trans_data "unpack_conv"(%conv) : !ge.tensor<8x32x14x14xf16, NCHW>
  %b, %b.done = ge.trans_data "unpack_x"(%x) : !ge.tensor<8x32x14x14xf16, NCHW>
  %add, %add.done = ge.node Add "add"(%a, %b) : !ge.tensor<8x32x14x14xf16, NCHW>
  %relu, %relu.done = ge.node Relu "relu"(%add) : !ge.tensor<8x32x14x14xf16, NCHW>
  %pack, %pack.done = ge.trans_data "pack"(%relu) : !ge.tensor<8x2x14x14x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%pack)
}
