// RUN: ge-opt %s --split-input-file --ge-simplify --check | filecheck %s

// CHECK-LABEL: ge.graph "heads"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 0, 3, 4]
// CHECK-NEXT: Reshape "Reshape/Reshape"(%x, %shape)
// CHECK-NEXT: ge.const {{.*}} value [2, 1]
// CHECK-NEXT: ge.const {{.*}} value [2]
// CHECK-NEXT: SplitV "Reshape_1"(%Reshape, %size_splits, %split_dim) {num_split = 2}
// CHECK-NEXT: ge.net_output "heads_output"(%Reshape_1, %Reshape_1.1)
ge.graph "heads" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}x12xf32>
  %Const, %Const.done = ge.const "Const" value [8, 4] : !ge.tensor<2xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [2] : !ge.tensor<i64>
  %SplitV, %SplitV.1, %SplitV.done = ge.node SplitV "SplitV"(%x, %Const, %Const_1) {num_split = 2} : !ge.tensor<{B}x{S}x8xf32>, !ge.tensor<{B}x{S}x4xf32>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0, 0, -1, 4] : !ge.tensor<4xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%SplitV, %Const_2) : !ge.tensor<{B}x{S}x2x4xf32>
  %Const_3, %Const_3.done = ge.const "Const_3" value [0, 0, -1, 4] : !ge.tensor<4xi64>
  %Reshape_1, %Reshape_1.done = ge.node Reshape "Reshape_1"(%SplitV.1, %Const_3) : !ge.tensor<{B}x{S}x1x4xf32>
  %heads_output.done = ge.net_output "heads_output"(%Reshape, %Reshape_1)
}

// -----

// CHECK-LABEL: ge.graph "transposed_parts"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 2, 1]
// CHECK-NEXT: ge.transpose "TransposeD/Transpose"(%x, %perm)
// CHECK-NEXT: ge.const {{.*}} value [2, 2]
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: SplitV "TransposeD_1"(%Transpose, %size_splits, %split_dim) {num_split = 2}
// CHECK-NEXT: ge.net_output "transposed_parts_output"(%TransposeD_1, %TransposeD_1.1)
ge.graph "transposed_parts" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x3x4xf32>
  %SplitD, %SplitD.1, %SplitD.done = ge.node SplitD "SplitD"(%x) {num_split = 2, split_dim = 2} : !ge.tensor<{B}x3x2xf32>, !ge.tensor<{B}x3x2xf32>
  %TransposeD, %TransposeD.done = ge.transpose_d "TransposeD"(%SplitD) perm [0, 2, 1] : !ge.tensor<{B}x2x3xf32>
  %TransposeD_1, %TransposeD_1.done = ge.transpose_d "TransposeD_1"(%SplitD.1) perm [0, 2, 1] : !ge.tensor<{B}x2x3xf32>
  %transposed_parts_output.done = ge.net_output "transposed_parts_output"(%TransposeD, %TransposeD_1)
}
