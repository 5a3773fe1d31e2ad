// RUN: ge-opt %s --split-input-file --ge-simplify --check | filecheck %s

// CHECK-LABEL: ge.graph "idle"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "idle_output"(%x)
ge.graph "idle" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%x) perm [0, 1] : !ge.tensor<{B}x{S}xf32>
  %idle_output.done = ge.net_output "idle_output"(%TransposeD)
}

// -----

// CHECK-LABEL: ge.graph "only_unit_dims"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 4, 1]
// CHECK-NEXT: Reshape "TransposeD"(%x, %shape)
// CHECK-NEXT: ge.net_output "only_unit_dims_output"(%TransposeD)
ge.graph "only_unit_dims" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x1x4xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%x) perm [0, 2, 1] : !ge.tensor<{B}x4x1xf32>
  %only_unit_dims_output.done = ge.net_output "only_unit_dims_output"(%TransposeD)
}

// -----

// CHECK-LABEL: ge.graph "joined"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.transpose_d "TransposeD_1"(%x) perm [1, 2, 0]
// CHECK-NEXT: ge.net_output "joined_output"(%TransposeD_1)
ge.graph "joined" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x3x4xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%x) perm [1, 0, 2] : !ge.tensor<3x{B}x4xf32>
  %TransposeD_1, %TransposeD_1.done = ge.transpose_d "TransposeD_1"(%TransposeD) perm [0, 2, 1] : !ge.tensor<3x4x{B}xf32>
  %joined_output.done = ge.net_output "joined_output"(%TransposeD_1)
}

// -----

// CHECK-LABEL: ge.graph "across_elementwise"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1.0, 2.0]
// CHECK-NEXT: Add "TransposeD_1/Add"(%x, %Const_folded)
// CHECK-NEXT: Relu "TransposeD_1"(%Add)
// CHECK-NEXT: ge.net_output "across_elementwise_output"(%TransposeD_1)
ge.graph "across_elementwise" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x3xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%x) perm [0, 2, 1] : !ge.tensor<{B}x3x2xf32>
  %Const, %Const.done = ge.const "Const" value [1.0, 2.0] : !ge.tensor<2xf32>
  %Add, %Add.done = ge.node Add "Add"(%TransposeD, %Const) : !ge.tensor<{B}x3x2xf32>
  %Relu, %Relu.done = ge.node Relu "Relu"(%Add) : !ge.tensor<{B}x3x2xf32>
  %TransposeD_1, %TransposeD_1.done = ge.transpose_d "TransposeD_1"(%Relu) perm [0, 2, 1] : !ge.tensor<{B}x2x3xf32>
  %across_elementwise_output.done = ge.net_output "across_elementwise_output"(%TransposeD_1)
}

// -----

// CHECK-LABEL: ge.graph "across_two_operands"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: Mul "TransposeD_2"(%x, %y)
// CHECK-NEXT: ge.net_output "across_two_operands_output"(%TransposeD_2)
ge.graph "across_two_operands" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x3xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}x3xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%x) perm [1, 0] : !ge.tensor<3x{B}xf32>
  %TransposeD_1, %TransposeD_1.done = ge.transpose_d "TransposeD_1"(%y) perm [1, 0] : !ge.tensor<3x{B}xf32>
  %Mul, %Mul.done = ge.node Mul "Mul"(%TransposeD, %TransposeD_1) : !ge.tensor<3x{B}xf32>
  %TransposeD_2, %TransposeD_2.done = ge.transpose_d "TransposeD_2"(%Mul) perm [1, 0] : !ge.tensor<{B}x3xf32>
  %across_two_operands_output.done = ge.net_output "across_two_operands_output"(%TransposeD_2)
}

// -----

// CHECK-LABEL: ge.graph "into_a_product"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: BatchMatMul "BatchMatMul"(%x, %y) {adj_x2 = true}
// CHECK-NEXT: ge.net_output "into_a_product_output"(%BatchMatMul)
ge.graph "into_a_product" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x4xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}x3x4xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%y) perm [0, 2, 1] : !ge.tensor<{B}x4x3xf32>
  %BatchMatMul, %BatchMatMul.done = ge.node BatchMatMul "BatchMatMul"(%x, %TransposeD) : !ge.tensor<{B}x2x3xf32>
  %into_a_product_output.done = ge.net_output "into_a_product_output"(%BatchMatMul)
}

// -----

// CHECK-LABEL: ge.graph "undoes_a_flag"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: MatMul "MatMul"(%x, %y)
// CHECK-NEXT: ge.net_output "undoes_a_flag_output"(%MatMul)
ge.graph "undoes_a_flag" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x4xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<4x3xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%y) perm [1, 0] : !ge.tensor<3x4xf32>
  %MatMul, %MatMul.done = ge.node MatMul "MatMul"(%x, %TransposeD) {transpose_x2 = true} : !ge.tensor<2x3xf32>
  %undoes_a_flag_output.done = ge.net_output "undoes_a_flag_output"(%MatMul)
}
