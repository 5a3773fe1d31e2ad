// RUN: ge-opt %s --soc Ascend910B3 --fuse-rotary --check | filecheck %s
// RUN: ge-opt %s --fuse-rotary | filecheck %s --check-prefix NO-CHIP

// CHECK-NOT: ge.transpose
// CHECK: %[[Y:[^,]*]], {{.*}} = ge.node RotaryPositionEmbedding "{{.*}}"(%x, {{.*}}) : !ge.tensor<2x3x2x4xf32>
// CHECK: ge.transpose "Add"(%[[Y]],
// CHECK-NEXT: ge.net_output
// NO-CHIP: ge.node Add "Add"(
ge.graph "halves" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x2x4xf32>
  %cos, %cos.done = ge.data "cos" index 1 : !ge.tensor<2x1x3x4xf32>
  %sin, %sin.done = ge.data "sin" index 2 : !ge.tensor<2x1x3x4xf32>
  %Const, %Const.done = ge.const "Const" value [0, 2, 1, 3] : !ge.tensor<4xi64>
  %Transpose, %Transpose.done = ge.transpose "Transpose"(%x, %Const) : !ge.tensor<2x2x3x4xf32>
  %Mul, %Mul.done = ge.node Mul "Mul"(%Transpose, %cos) : !ge.tensor<2x2x3x4xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [2, 2] : !ge.tensor<2xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [-1] : !ge.tensor<i64>
  %SplitV, %SplitV.1, %SplitV.done = ge.node SplitV "SplitV"(%Transpose, %Const_1, %Const_2) {num_split = 2} : !ge.tensor<2x2x3x2xf32>, !ge.tensor<2x2x3x2xf32>
  %Neg, %Neg.done = ge.node Neg "Neg"(%SplitV.1) : !ge.tensor<2x2x3x2xf32>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%Neg, %SplitV) {N = 2, concat_dim = -1} : !ge.tensor<2x2x3x4xf32>
  %Mul_1, %Mul_1.done = ge.node Mul "Mul_1"(%ConcatD, %sin) : !ge.tensor<2x2x3x4xf32>
  %Add, %Add.done = ge.node Add "Add"(%Mul, %Mul_1) : !ge.tensor<2x2x3x4xf32>
  %halves_output.done = ge.net_output "halves_output"(%Add)
}
