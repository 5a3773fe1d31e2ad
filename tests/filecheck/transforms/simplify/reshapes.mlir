// RUN: ge-opt %s --split-input-file --ge-simplify --check | filecheck %s

// CHECK-LABEL: ge.graph "idle"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "idle_output"(%x)
ge.graph "idle" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [0, 4] : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{B}x4xf32>
  %idle_output.done = ge.net_output "idle_output"(%Reshape)
}

// -----

// CHECK-LABEL: ge.graph "joined"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 8, 1]
// CHECK-NEXT: Reshape "Unsqueeze"(%x, %shape)
// CHECK-NEXT: ge.net_output "joined_output"(%Unsqueeze)
ge.graph "joined" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4x2xf32>
  %Const, %Const.done = ge.const "Const" value [0, 8] : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{B}x8xf32>
  %Unsqueeze, %Unsqueeze.done = ge.node Unsqueeze "Unsqueeze"(%Reshape) {axes = [2]} : !ge.tensor<{B}x8x1xf32>
  %joined_output.done = ge.net_output "joined_output"(%Unsqueeze)
}

// -----

// CHECK-LABEL: ge.graph "joined_by_axes"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: Unsqueeze "Unsqueeze_1"(%x) {axes = [0, 3]}
// CHECK-NEXT: ge.net_output "joined_by_axes_output"(%Unsqueeze_1)
ge.graph "joined_by_axes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}xf32>
  %Unsqueeze, %Unsqueeze.done = ge.node Unsqueeze "Unsqueeze"(%x) {axes = [0]} : !ge.tensor<1x{B}x{S}xf32>
  %Unsqueeze_1, %Unsqueeze_1.done = ge.node Unsqueeze "Unsqueeze_1"(%Unsqueeze) {axes = [3]} : !ge.tensor<1x{B}x{S}x1xf32>
  %joined_by_axes_output.done = ge.net_output "joined_by_axes_output"(%Unsqueeze_1)
}

// -----

// CHECK-LABEL: ge.graph "joined_by_the_second_target"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: Shape "Shape"(%y) {dtype = 9}
// CHECK-NEXT: Reshape "Reshape_1"(%x, %Shape) {allowzero = 1}
// CHECK-NEXT: ge.net_output "joined_by_the_second_target_output"(%Reshape_1)
ge.graph "joined_by_the_second_target" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{S}x{B}xf32>
  %Const, %Const.done = ge.const "Const" value [-1] : !ge.tensor<1xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{"B*S"}xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%y) {dtype = 9} : !ge.tensor<2xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%Reshape, %Shape) {allowzero = 1} : !ge.tensor<{S}x{B}xf32>
  %ined_by_the_second_target_output.done = ge.net_output "joined_by_the_second_target_output"(%Reshape_1)
}

// -----

// CHECK-LABEL: ge.graph "across_elementwise"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [2.0]
// CHECK-NEXT: Relu "Reshape_1/Relu"(%x)
// CHECK-NEXT: Mul "Reshape_1"(%Relu, %Const_1)
// CHECK-NEXT: ge.net_output "across_elementwise_output"(%Reshape_1)
ge.graph "across_elementwise" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x4xf32>
  %Const, %Const.done = ge.const "Const" value [0, 8] : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{B}x8xf32>
  %Relu, %Relu.done = ge.node Relu "Relu"(%Reshape) : !ge.tensor<{B}x8xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [2.0] : !ge.tensor<f32>
  %Mul, %Mul.done = ge.node Mul "Mul"(%Relu, %Const_1) : !ge.tensor<{B}x8xf32>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0, 2, 4] : !ge.tensor<3xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%Mul, %Const_2) : !ge.tensor<{B}x2x4xf32>
  %across_elementwise_output.done = ge.net_output "across_elementwise_output"(%Reshape_1)
}

// -----

// CHECK-LABEL: ge.graph "transpose_of_joined_axes"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 1, 3, 2]
// CHECK-NEXT: ge.transpose "Reshape_1"(%x, %perm)
// CHECK-NEXT: ge.net_output "transpose_of_joined_axes_output"(%Reshape_1)
ge.graph "transpose_of_joined_axes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x3x4xf32>
  %Const, %Const.done = ge.const "Const" value [-1, 3, 4] : !ge.tensor<3xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{"2*B"}x3x4xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%Reshape) perm [0, 2, 1] : !ge.tensor<{"2*B"}x4x3xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [-1, 2, 4, 3] : !ge.tensor<4xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%TransposeD, %Const_1) : !ge.tensor<{B}x2x4x3xf32>
  %transpose_of_joined_axes_output.done = ge.net_output "transpose_of_joined_axes_output"(%Reshape_1)
}

// -----

// CHECK-LABEL: ge.graph "transpose_then_split"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 2, 3, 4]
// CHECK-NEXT: Reshape "Reshape_1/Reshape"(%x, %shape)
// CHECK-NEXT: ge.const {{.*}} value [0, 3, 1, 2]
// CHECK-NEXT: ge.transpose "Reshape_1"(%Reshape, %perm)
// CHECK-NEXT: ge.net_output "transpose_then_split_output"(%Reshape_1)
ge.graph "transpose_then_split" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x24xf32>
  %Const, %Const.done = ge.const "Const" value [0, 6, 4] : !ge.tensor<3xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{B}x6x4xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%Reshape) perm [0, 2, 1] : !ge.tensor<{B}x4x6xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0, 4, 2, 3] : !ge.tensor<4xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%TransposeD, %Const_1) : !ge.tensor<{B}x4x2x3xf32>
  %transpose_then_split_output.done = ge.net_output "transpose_then_split_output"(%Reshape_1)
}

// -----

// CHECK-LABEL: ge.graph "product_of_rows"
// CHECK: ge.data "w" index 1
// CHECK-NEXT: BatchMatMulV2 "Reshape_1"(%x, %w)
// CHECK-NEXT: ge.net_output "product_of_rows_output"(%Reshape_1)
ge.graph "product_of_rows" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x3x4xf32>
  %w, %w.done = ge.data "w" index 1 : !ge.tensor<4x5xf32>
  %Const, %Const.done = ge.const "Const" value [-1, 4] : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Const) : !ge.tensor<{"3*B"}x4xf32>
  %MatMul, %MatMul.done = ge.node MatMul "MatMul"(%Reshape, %w) : !ge.tensor<{"3*B"}x5xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [-1, 3, 5] : !ge.tensor<3xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%MatMul, %Const_1) : !ge.tensor<{B}x3x5xf32>
  %product_of_rows_output.done = ge.net_output "product_of_rows_output"(%Reshape_1)
}
