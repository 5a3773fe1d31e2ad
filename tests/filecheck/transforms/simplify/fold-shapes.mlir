// RUN: ge-opt %s --split-input-file --fold-shapes --check | filecheck %s

// CHECK-LABEL: ge.graph "static_dim"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [16]
// CHECK-NEXT: ge.net_output "static_dim_output"(%Mul)
ge.graph "static_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x8xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [2] : !ge.tensor<i64>
  %Mul, %Mul.done = ge.node Mul "Mul"(%GatherV2, %Const_2) : !ge.tensor<1xi64>
  %static_dim_output.done = ge.net_output "static_dim_output"(%Mul)
}

// -----

// CHECK-LABEL: ge.graph "copied_dims"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 0, 4, 8]
// CHECK-NEXT: Reshape "Reshape"(%x, %shape)
// CHECK-NEXT: ge.net_output "copied_dims_output"(%Reshape)
ge.graph "copied_dims" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}x32xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<3xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Shape_1, %Shape_1.done = ge.node Shape "Shape_1"(%x) {dtype = 9} : !ge.tensor<3xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [1] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [0] : !ge.tensor<i64>
  %GatherV2_1, %GatherV2_1.done = ge.node GatherV2 "GatherV2_1"(%Shape_1, %Const_2, %Const_3) : !ge.tensor<1xi64>
  %Const_4, %Const_4.done = ge.const "Const_4" value [-1, 8] : !ge.tensor<2xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%GatherV2, %GatherV2_1, %Const_4) {N = 3, concat_dim = 0} : !ge.tensor<4xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %ConcatD) : !ge.tensor<{B}x{S}x4x8xf32>
  %copied_dims_output.done = ge.net_output "copied_dims_output"(%Reshape)
}

// -----

// CHECK-LABEL: ge.graph "one_dim_left_open"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [-1, 8]
// CHECK-NEXT: Reshape "Reshape"(%x, %shape)
// CHECK-NEXT: ge.net_output "one_dim_left_open_output"(%Reshape)
ge.graph "one_dim_left_open" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4x8xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<3xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [4] : !ge.tensor<i64>
  %Mul, %Mul.done = ge.node Mul "Mul"(%GatherV2, %Const_2) : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [8] : !ge.tensor<1xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%Mul, %Const_3) {N = 2, concat_dim = 0} : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %ConcatD) : !ge.tensor<{"4*B"}x8xf32>
  %one_dim_left_open_output.done = ge.net_output "one_dim_left_open_output"(%Reshape)
}

// -----

// CHECK-LABEL: ge.graph "open_dim_beside_a_copy"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, -1, 2]
// CHECK-NEXT: Reshape "Reshape"(%x, %shape)
// CHECK-NEXT: ge.net_output "open_dim_beside_a_copy_output"(%Reshape)
ge.graph "open_dim_beside_a_copy" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}x4xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<3xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [-1, 2] : !ge.tensor<2xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%GatherV2, %Const_2) {N = 2, concat_dim = 0} : !ge.tensor<3xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %ConcatD) : !ge.tensor<{B}x{"2*S"}x2xf32>
  %open_dim_beside_a_copy_output.done = ge.net_output "open_dim_beside_a_copy_output"(%Reshape)
}

// -----

// CHECK-LABEL: ge.graph "expand"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1, 2, 8]
// CHECK-NEXT: Expand "Expand"(%x, %shape)
// CHECK-NEXT: ge.net_output "expand_output"(%Expand)
ge.graph "expand" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x1x8xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<3xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [2, 8] : !ge.tensor<2xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%GatherV2, %Const_2) {N = 2, concat_dim = 0} : !ge.tensor<3xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %ConcatD) : !ge.tensor<{B}x2x8xf32>
  %expand_output.done = ge.net_output "expand_output"(%Expand)
}

// -----

// CHECK-LABEL: ge.graph "tile"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1, 2]
// CHECK-NEXT: Tile "Tile"(%x, %ConcatD)
// CHECK-NEXT: ge.net_output "tile_output"(%Tile)
ge.graph "tile" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2xf32>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [1] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const_1, %Const_2) : !ge.tensor<1xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%Const, %GatherV2) {N = 2, concat_dim = 0} : !ge.tensor<2xi64>
  %Tile, %Tile.done = ge.node Tile "Tile"(%x, %ConcatD) : !ge.tensor<{B}x4xf32>
  %tile_output.done = ge.net_output "tile_output"(%Tile)
}

// -----

// CHECK-LABEL: ge.graph "to_the_end"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: ge.const {{.*}} value [9223372036854775807]
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: StridedSliceV3 "StridedSliceV3"(%x, %begin, %end, %axes, %strides)
// CHECK-NEXT: ge.net_output "to_the_end_output"(%StridedSliceV3)
ge.graph "to_the_end" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const_1, %Const_2) : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [0] : !ge.tensor<1xi64>
  %Const_4, %Const_4.done = ge.const "Const_4" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Const, %GatherV2, %Const_3, %Const_4) : !ge.tensor<{"max(0, B - min(1, B))"}x4xf32>
  %to_the_end_output.done = ge.net_output "to_the_end_output"(%StridedSliceV3)
}

// -----

// CHECK-LABEL: ge.graph "all_but_the_last"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1.0]
// CHECK-NEXT: ConcatD "ConcatD"(%x, %Const) {N = 2, concat_dim = 0}
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: ge.const {{.*}} value [-1]
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: StridedSliceV3 "StridedSliceV3"(%ConcatD, %begin, %end, %axes, %strides)
// CHECK-NEXT: ge.net_output "all_but_the_last_output"(%StridedSliceV3)
ge.graph "all_but_the_last" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}xf32>
  %Const, %Const.done = ge.const "Const" value [1.0] : !ge.tensor<1xf32>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%x, %Const) {N = 2, concat_dim = 0} : !ge.tensor<{"B + 1"}xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<1xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%ConcatD, %Const_1, %Shape, %Const_2, %Const_3) : !ge.tensor<{B}xf32>
  %all_but_the_last_output.done = ge.net_output "all_but_the_last_output"(%StridedSliceV3)
}

// -----

// CHECK-LABEL: ge.graph "slice_size"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 2]
// CHECK-NEXT: ge.const {{.*}} value [-1, 4]
// CHECK-NEXT: Slice "Slice"(%x, %Const, %size)
// CHECK-NEXT: ge.net_output "slice_size_output"(%Slice)
ge.graph "slice_size" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x8xf32>
  %Const, %Const.done = ge.const "Const" value [0, 2] : !ge.tensor<2xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const_1, %Const_2) : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [4] : !ge.tensor<1xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%GatherV2, %Const_3) {N = 2, concat_dim = 0} : !ge.tensor<2xi64>
  %Slice, %Slice.done = ge.node Slice "Slice"(%x, %Const, %ConcatD) : !ge.tensor<{B}x4xf32>
  %slice_size_output.done = ge.net_output "slice_size_output"(%Slice)
}

// -----

// CHECK-LABEL: ge.graph "earliest_source"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: Shape "ConcatD/Shape"(%x) {dtype = 9}
// CHECK-NEXT: ge.const {{.*}} value [3]
// CHECK-NEXT: ConcatD "ConcatD"(%Shape, %Const) {N = 2, concat_dim = 0}
// CHECK-NEXT: Expand "Expand"(%y, %ConcatD)
// CHECK-NEXT: ge.net_output "earliest_source_output"(%Expand)
ge.graph "earliest_source" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<1xf32>
  %Relu, %Relu.done = ge.node Relu "Relu"(%x) : !ge.tensor<{B}x{S}xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%Relu) {dtype = 9} : !ge.tensor<2xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Neg, %Neg.done = ge.node Neg "Neg"(%x) : !ge.tensor<{B}x{S}xf32>
  %Shape_1, %Shape_1.done = ge.node Shape "Shape_1"(%Neg) {dtype = 9} : !ge.tensor<2xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [1] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [0] : !ge.tensor<i64>
  %GatherV2_1, %GatherV2_1.done = ge.node GatherV2 "GatherV2_1"(%Shape_1, %Const_2, %Const_3) : !ge.tensor<1xi64>
  %Const_4, %Const_4.done = ge.const "Const_4" value [3] : !ge.tensor<1xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%GatherV2, %GatherV2_1, %Const_4) {N = 3, concat_dim = 0} : !ge.tensor<3xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%y, %ConcatD) : !ge.tensor<{B}x{S}x3xf32>
  %earliest_source_output.done = ge.net_output "earliest_source_output"(%Expand)
}

// -----

// CHECK-LABEL: ge.graph "formula"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: Shape "Add_2/Shape"(%x) {dtype = 9}
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: GatherV2 "Add_2/GatherV2"(%Shape, %indices, %axis)
// CHECK-NEXT: ge.const {{.*}} value [2]
// CHECK-NEXT: Mul "Add_2/Mul"(%GatherV2, %Const)
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: GatherV2 "Add_2/GatherV2_1"(%Shape, %indices_1, %axis_1)
// CHECK-NEXT: Add "Add_2"(%Mul, %GatherV2_1)
// CHECK-NEXT: Expand "Expand"(%y, %Add_2)
// CHECK-NEXT: ge.net_output "formula_output"(%Expand)
ge.graph "formula" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x{S}xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<1xf32>
  %Relu, %Relu.done = ge.node Relu "Relu"(%x) : !ge.tensor<{B}x{S}xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%Relu) {dtype = 9} : !ge.tensor<2xi64>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %Shape_1, %Shape_1.done = ge.node Shape "Shape_1"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [1] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [0] : !ge.tensor<i64>
  %GatherV2_1, %GatherV2_1.done = ge.node GatherV2 "GatherV2_1"(%Shape_1, %Const_2, %Const_3) : !ge.tensor<1xi64>
  %Add, %Add.done = ge.node Add "Add"(%GatherV2, %GatherV2_1) : !ge.tensor<1xi64>
  %Const_4, %Const_4.done = ge.const "Const_4" value [1] : !ge.tensor<i64>
  %Add_1, %Add_1.done = ge.node Add "Add_1"(%Add, %Const_4) : !ge.tensor<1xi64>
  %Cast, %Cast.done = ge.node Cast "Cast"(%Add_1) {dst_type = 3} : !ge.tensor<1xi32>
  %Cast_1, %Cast_1.done = ge.node Cast "Cast_1"(%Cast) {dst_type = 9} : !ge.tensor<1xi64>
  %Const_5, %Const_5.done = ge.const "Const_5" value [2] : !ge.tensor<i64>
  %FloorDiv, %FloorDiv.done = ge.node FloorDiv "FloorDiv"(%Cast_1, %Const_5) : !ge.tensor<1xi64>
  %Const_6, %Const_6.done = ge.const "Const_6" value [2] : !ge.tensor<i64>
  %Mul, %Mul.done = ge.node Mul "Mul"(%FloorDiv, %Const_6) : !ge.tensor<1xi64>
  %Shape_2, %Shape_2.done = ge.node Shape "Shape_2"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_7, %Const_7.done = ge.const "Const_7" value [0] : !ge.tensor<1xi64>
  %Const_8, %Const_8.done = ge.const "Const_8" value [0] : !ge.tensor<i64>
  %GatherV2_2, %GatherV2_2.done = ge.node GatherV2 "GatherV2_2"(%Shape_2, %Const_7, %Const_8) : !ge.tensor<1xi64>
  %Add_2, %Add_2.done = ge.node Add "Add_2"(%Mul, %GatherV2_2) : !ge.tensor<1xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%y, %Add_2) : !ge.tensor<{"B + 2*S"}xf32>
  %formula_output.done = ge.net_output "formula_output"(%Expand)
}
