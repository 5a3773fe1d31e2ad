// RUN: ge-opt %s --split-input-file --ge-simplify --check | filecheck %s

// CHECK-LABEL: ge.graph "idle"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "idle_output"(%x)
ge.graph "idle" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Const, %Const_1, %Const_2, %Const_3) : !ge.tensor<{B}x4xf32>
  %idle_output.done = ge.net_output "idle_output"(%StridedSliceV3)
}

// -----

// CHECK-LABEL: ge.graph "two_axes"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [1, 0]
// CHECK-NEXT: ge.const {{.*}} value [9223372036854775807, 2]
// CHECK-NEXT: ge.const {{.*}} value [0, 1]
// CHECK-NEXT: ge.const {{.*}} value [1, 1]
// CHECK-NEXT: StridedSliceV3 "StridedSliceV3_1"(%x, %begin, %end, %axes, %strides)
// CHECK-NEXT: ge.net_output "two_axes_output"(%StridedSliceV3_1)
ge.graph "two_axes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Const, %Const_1, %Const_2, %Const_3) : !ge.tensor<{"max(0, B - min(1, B))"}x4xf32>
  %Const_4, %Const_4.done = ge.const "Const_4" value [0] : !ge.tensor<1xi64>
  %Const_5, %Const_5.done = ge.const "Const_5" value [2] : !ge.tensor<1xi64>
  %Const_6, %Const_6.done = ge.const "Const_6" value [1] : !ge.tensor<1xi64>
  %Const_7, %Const_7.done = ge.const "Const_7" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3_1, %StridedSliceV3_1.done = ge.node StridedSliceV3 "StridedSliceV3_1"(%StridedSliceV3, %Const_4, %Const_5, %Const_6, %Const_7) : !ge.tensor<{"max(0, B - min(1, B))"}x2xf32>
  %two_axes_output.done = ge.net_output "two_axes_output"(%StridedSliceV3_1)
}

// -----

// CHECK-LABEL: ge.graph "bounds_in_attributes"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: StridedSliceD "SliceD_1"(%x) {begin = [0, 1, 1], end = [0, 3, 0], end_mask = 5, strides = [1, 1, 1]}
// CHECK-NEXT: ge.net_output "bounds_in_attributes_output"(%SliceD_1)
ge.graph "bounds_in_attributes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4x4xf32>
  %SliceD, %SliceD.done = ge.node SliceD "SliceD"(%x) {offsets = [0, 1, 0], size = [-1, 2, 4]} : !ge.tensor<{B}x2x4xf32>
  %SliceD_1, %SliceD_1.done = ge.node SliceD "SliceD_1"(%SliceD) {offsets = [0, 0, 1], size = [-1, 2, -1]} : !ge.tensor<{B}x2x3xf32>
  %bounds_in_attributes_output.done = ge.net_output "bounds_in_attributes_output"(%SliceD_1)
}

// -----

// CHECK-LABEL: ge.graph "one_axis_twice"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [7]
// CHECK-NEXT: ge.const {{.*}} value [-9223372036854775807]
// CHECK-NEXT: ge.const {{.*}} value [0]
// CHECK-NEXT: ge.const {{.*}} value [-2]
// CHECK-NEXT: StridedSliceV3 "StridedSliceV3_1"(%x, %begin, %end, %axes, %strides)
// CHECK-NEXT: ge.net_output "one_axis_twice_output"(%StridedSliceV3_1)
ge.graph "one_axis_twice" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<8xf32>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [2] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Const, %Const_1, %Const_2, %Const_3) : !ge.tensor<4xf32>
  %Const_4, %Const_4.done = ge.const "Const_4" value [-1] : !ge.tensor<1xi64>
  %Const_5, %Const_5.done = ge.const "Const_5" value [-9223372036854775807] : !ge.tensor<1xi64>
  %Const_6, %Const_6.done = ge.const "Const_6" value [0] : !ge.tensor<1xi64>
  %Const_7, %Const_7.done = ge.const "Const_7" value [-1] : !ge.tensor<1xi64>
  %StridedSliceV3_1, %StridedSliceV3_1.done = ge.node StridedSliceV3 "StridedSliceV3_1"(%StridedSliceV3, %Const_4, %Const_5, %Const_6, %Const_7) : !ge.tensor<4xf32>
  %one_axis_twice_output.done = ge.net_output "one_axis_twice_output"(%StridedSliceV3_1)
}

// -----

// CHECK-LABEL: ge.graph "into_a_split"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [4, 2]
// CHECK-NEXT: ge.const {{.*}} value [1]
// CHECK-NEXT: SplitV "StridedSliceV3_1"(%x, %size_splits, %split_dim) {num_split = 2}
// CHECK-NEXT: ge.net_output "into_a_split_output"(%StridedSliceV3_1.1, %StridedSliceV3_1)
ge.graph "into_a_split" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x6xf32>
  %Const, %Const.done = ge.const "Const" value [4] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [1] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Const, %Const_1, %Const_2, %Const_3) : !ge.tensor<{B}x2xf32>
  %Const_4, %Const_4.done = ge.const "Const_4" value [0] : !ge.tensor<1xi64>
  %Const_5, %Const_5.done = ge.const "Const_5" value [4] : !ge.tensor<1xi64>
  %Const_6, %Const_6.done = ge.const "Const_6" value [1] : !ge.tensor<1xi64>
  %Const_7, %Const_7.done = ge.const "Const_7" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3_1, %StridedSliceV3_1.done = ge.node StridedSliceV3 "StridedSliceV3_1"(%x, %Const_4, %Const_5, %Const_6, %Const_7) : !ge.tensor<{B}x4xf32>
  %into_a_split_output.done = ge.net_output "into_a_split_output"(%StridedSliceV3, %StridedSliceV3_1)
}

// -----

// CHECK-LABEL: ge.graph "part_of_a_concat"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: ge.net_output "part_of_a_concat_output"(%y)
ge.graph "part_of_a_concat" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<3xf32>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%x, %y) {N = 2, concat_dim = 0} : !ge.tensor<5xf32>
  %Const, %Const.done = ge.const "Const" value [2] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%ConcatD, %Const, %Const_1, %Const_2, %Const_3) : !ge.tensor<3xf32>
  %part_of_a_concat_output.done = ge.net_output "part_of_a_concat_output"(%StridedSliceV3)
}

// -----

// CHECK-LABEL: ge.graph "gather_of_all"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 4]
// CHECK-NEXT: Reshape "GatherV2"(%x, %shape)
// CHECK-NEXT: ge.net_output "gather_of_all_output"(%GatherV2)
ge.graph "gather_of_all" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x1x4xf32>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<i64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [1] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%x, %Const, %Const_1) : !ge.tensor<{B}x4xf32>
  %gather_of_all_output.done = ge.net_output "gather_of_all_output"(%GatherV2)
}

// -----

// CHECK-LABEL: ge.graph "pad_by_nothing"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "pad_by_nothing_output"(%x)
ge.graph "pad_by_nothing" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [0, 0, 0, 0] : !ge.tensor<2x2xi64>
  %Pad, %Pad.done = ge.node Pad "Pad"(%x, %Const) : !ge.tensor<{B}x4xf32>
  %pad_by_nothing_output.done = ge.net_output "pad_by_nothing_output"(%Pad)
}

// -----

// CHECK-LABEL: ge.graph "two_pads"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.const {{.*}} value [0, 1, 2, 1]
// CHECK-NEXT: Pad "Pad_1"(%x, %paddings)
// CHECK-NEXT: ge.net_output "two_pads_output"(%Pad_1)
ge.graph "two_pads" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [0, 0, 1, 0] : !ge.tensor<2x2xi64>
  %Pad, %Pad.done = ge.node Pad "Pad"(%x, %Const) : !ge.tensor<{B}x5xf32>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0, 1, 1, 1] : !ge.tensor<2x2xi64>
  %Pad_1, %Pad_1.done = ge.node Pad "Pad_1"(%Pad, %Const_1) : !ge.tensor<{"B + 1"}x7xf32>
  %two_pads_output.done = ge.net_output "two_pads_output"(%Pad_1)
}

// -----

// CHECK-LABEL: ge.graph "nested_concats"
// CHECK: ge.data "y" index 1
// CHECK-NEXT: ConcatD "ConcatD_1"(%x, %y, %x) {N = 3, concat_dim = 0}
// CHECK-NEXT: ge.net_output "nested_concats_output"(%ConcatD_1)
ge.graph "nested_concats" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}xf32>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%x, %y) {N = 2, concat_dim = 0} : !ge.tensor<{"B + 2"}xf32>
  %ConcatD_1, %ConcatD_1.done = ge.node ConcatD "ConcatD_1"(%ConcatD, %x) {N = 2, concat_dim = 0} : !ge.tensor<{"B + 4"}xf32>
  %nested_concats_output.done = ge.net_output "nested_concats_output"(%ConcatD_1)
}

// -----

// CHECK-LABEL: ge.graph "concat_of_a_split"
// CHECK: ge.data "x" index 0
// CHECK-NEXT: ge.net_output "concat_of_a_split_output"(%x)
ge.graph "concat_of_a_split" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %SplitD, %SplitD.1, %SplitD.done = ge.node SplitD "SplitD"(%x) {num_split = 2, split_dim = 1} : !ge.tensor<{B}x2xf32>, !ge.tensor<{B}x2xf32>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%SplitD, %SplitD.1) {N = 2, concat_dim = 1} : !ge.tensor<{B}x4xf32>
  %concat_of_a_split_output.done = ge.net_output "concat_of_a_split_output"(%ConcatD)
}
