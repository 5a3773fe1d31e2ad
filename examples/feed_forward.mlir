// A transformer's dense layer and Gelu, as PyTorch exports them: try `ge-opt --ge-optimize`.
ge.graph "feed_forward" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{batch}x2xf32>
  %w, %w.done = ge.const "w" value [1.0, 2.0, 3.0, 4.0] : !ge.tensor<2x2xf32>
  %b, %b.done = ge.const "b" value [0.5, -0.5] : !ge.tensor<2xf32>
  %root2, %root2.done = ge.const "root2" value [1.4142135] : !ge.tensor<f32>
  %one, %one.done = ge.const "one" value [1.0] : !ge.tensor<f32>
  %half, %half.done = ge.const "half" value [0.5] : !ge.tensor<f32>
  %product, %product.done = ge.node BatchMatMulV2 "product"(%x, %w) : !ge.tensor<{batch}x2xf32>
  %dense, %dense.done = ge.node Add "dense"(%b, %product) : !ge.tensor<{batch}x2xf32>
  %scaled, %scaled.done = ge.node RealDiv "scaled"(%dense, %root2) : !ge.tensor<{batch}x2xf32>
  %erf, %erf.done = ge.node Erf "erf"(%scaled) : !ge.tensor<{batch}x2xf32>
  %gate, %gate.done = ge.node Add "gate"(%erf, %one) : !ge.tensor<{batch}x2xf32>
  %gated, %gated.done = ge.node Mul "gated"(%dense, %gate) : !ge.tensor<{batch}x2xf32>
  %y, %y.done = ge.node Mul "y"(%gated, %half) : !ge.tensor<{batch}x2xf32>
  %out.done = ge.net_output "out"(%y)
}
