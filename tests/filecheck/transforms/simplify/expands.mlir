// RUN: ge-opt %s --split-input-file --ge-simplify --check | filecheck %s

// CHECK-LABEL: ge.graph "idle"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "idle_output"(%x)
ge.graph "idle" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [1, 4] : !ge.tensor<2xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %Const) : !ge.tensor<{B}x4xf32>
  %idle_output.done = ge.net_output "idle_output"(%Expand)
}

// -----

// CHECK-LABEL: ge.graph "tile_once"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "tile_once_output"(%x)
ge.graph "tile_once" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [1, 1] : !ge.tensor<2xi64>
  %Tile, %Tile.done = ge.node Tile "Tile"(%x, %Const) : !ge.tensor<{B}x4xf32>
  %tile_once_output.done = ge.net_output "tile_once_output"(%Tile)
}

// -----

// CHECK-LABEL: ge.graph "broadcast_does_it"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: Add "Add"(%x, %y)
// CHECK-NEXT: ge.net_output "broadcast_does_it_output"(%Add)
ge.graph "broadcast_does_it" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}x4xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%y) {dtype = 9} : !ge.tensor<2xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %Shape) : !ge.tensor<{B}x4xf32>
  %Add, %Add.done = ge.node Add "Add"(%Expand, %y) : !ge.tensor<{B}x4xf32>
  %broadcast_does_it_output.done = ge.net_output "broadcast_does_it_output"(%Add)
}

// -----

// CHECK-LABEL: ge.graph "behind_elementwise"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [3, 4]
// CHECK-NEXT: Relu "Relu/Relu"(%x)
// CHECK-NEXT: ge.const {{.*}} value [2.0]
// CHECK-NEXT: Mul "Mul/Mul"(%Relu, %Const_1)
// CHECK-NEXT: Expand "Mul"(%Mul, %Const)
// CHECK-NEXT: ge.net_output "behind_elementwise_output"(%Mul-2)
ge.graph "behind_elementwise" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x4xf32>
  %Const, %Const.done = ge.const "Const" value [3, 4] : !ge.tensor<2xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %Const) : !ge.tensor<3x4xf32>
  %Relu, %Relu.done = ge.node Relu "Relu"(%Expand) : !ge.tensor<3x4xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [2.0] : !ge.tensor<f32>
  %Mul, %Mul.done = ge.node Mul "Mul"(%Relu, %Const_1) : !ge.tensor<3x4xf32>
  %behind_elementwise_output.done = ge.net_output "behind_elementwise_output"(%Mul)
}

// -----

// CHECK-LABEL: ge.graph "repeated_heads"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 0, 1, 1]
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: GatherV2 "Reshape"(%x, %indices, %axis)
// CHECK-NEXT: ge.net_output "repeated_heads_output"(%Reshape)
ge.graph "repeated_heads" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x3xf32>
  %Unsqueeze, %Unsqueeze.done = ge.node Unsqueeze "Unsqueeze"(%x) {axes = [2]} : !ge.tensor<{B}x2x1x3xf32>
  %Const, %Const.done = ge.const "Const" value [1, 2, 2, 3] : !ge.tensor<4xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%Unsqueeze, %Const) : !ge.tensor<{B}x2x2x3xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0, 4, 3] : !ge.tensor<3xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%Expand, %Const_1) : !ge.tensor<{B}x4x3xf32>
  %repeated_heads_output.done = ge.net_output "repeated_heads_output"(%Reshape)
}
