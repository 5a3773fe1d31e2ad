func.func private @printMemrefF32(tensor<*xf32>)

func.func @main() {
  %x = arith.constant dense<[[[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]]]]> : tensor<1x1x2x3xf32>
  %y = func.call @layout(%x) : (tensor<1x1x2x3xf32>) -> tensor<1x1x1x2x4xf32>
  %any = tensor.cast %y : tensor<1x1x1x2x4xf32> to tensor<*xf32>
  func.call @printMemrefF32(%any) : (tensor<*xf32>) -> ()
  func.return
}
