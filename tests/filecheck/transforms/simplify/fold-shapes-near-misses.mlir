// Each graph stays as it is.
// RUN: ge-opt %s --split-input-file > %t
// RUN: ge-opt %s --split-input-file --fold-shapes | diff %t -

ge.graph "unknown_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x8xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const, %Const_1) : !ge.tensor<1xi64>
  %unknown_dim_output.done = ge.net_output "unknown_dim_output"(%GatherV2)
}

// -----

ge.graph "copied_dim_may_be_zero" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x2x{S}xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}x{S}x2xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%y) {dtype = 9} : !ge.tensor<3xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %Shape) : !ge.tensor<{B}x?x2xf32>
  %copied_dim_may_be_zero_output.done = ge.net_output "copied_dim_may_be_zero_output"(%Reshape)
}

// -----

ge.graph "zero_would_copy_another_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}x4xf32>
  %Const, %Const.done = ge.const "Const" value [-1] : !ge.tensor<1xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<2xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [0] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<i64>
  %GatherV2, %GatherV2.done = ge.node GatherV2 "GatherV2"(%Shape, %Const_1, %Const_2) : !ge.tensor<1xi64>
  %ConcatD, %ConcatD.done = ge.node ConcatD "ConcatD"(%Const, %GatherV2) {N = 2, concat_dim = 0} : !ge.tensor<2xi64>
  %Reshape, %Reshape.done = ge.node Reshape "Reshape"(%x, %ConcatD) : !ge.tensor<?x?xf32>
  %ro_would_copy_another_dim_output.done = ge.net_output "zero_would_copy_another_dim_output"(%Reshape)
}

// -----

ge.graph "expand_to_an_unknown_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x8xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{B}x8xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%y) {dtype = 9} : !ge.tensor<2xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %Shape) : !ge.tensor<{B}x8xf32>
  %expand_to_an_unknown_dim_output.done = ge.net_output "expand_to_an_unknown_dim_output"(%Expand)
}

// -----

ge.graph "bound_may_be_negative" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}xf32>
  %Shape, %Shape.done = ge.node Shape "Shape"(%x) {dtype = 9} : !ge.tensor<1xi64>
  %Const, %Const.done = ge.const "Const" value [3] : !ge.tensor<i64>
  %Sub, %Sub.done = ge.node Sub "Sub"(%Shape, %Const) : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [9223372036854775807] : !ge.tensor<1xi64>
  %Const_2, %Const_2.done = ge.const "Const_2" value [0] : !ge.tensor<1xi64>
  %Const_3, %Const_3.done = ge.const "Const_3" value [1] : !ge.tensor<1xi64>
  %StridedSliceV3, %StridedSliceV3.done = ge.node StridedSliceV3 "StridedSliceV3"(%x, %Sub, %Const_1, %Const_2, %Const_3) : !ge.tensor<?xf32>
  %bound_may_be_negative_output.done = ge.net_output "bound_may_be_negative_output"(%StridedSliceV3)
}

// -----

ge.graph "size_of_another_tensor" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<{S}xf32>
  %Const, %Const.done = ge.const "Const" value [0] : !ge.tensor<1xi64>
  %Shape, %Shape.done = ge.node Shape "Shape"(%y) {dtype = 9} : !ge.tensor<1xi64>
  %Slice, %Slice.done = ge.node Slice "Slice"(%x, %Const, %Shape) : !ge.tensor<{S}xf32>
  %size_of_another_tensor_output.done = ge.net_output "size_of_another_tensor_output"(%Slice)
}

// -----

ge.graph "values_of_an_input" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1xf32>
  %n, %n.done = ge.data "n" index 1 : !ge.tensor<1xi64>
  %Const, %Const.done = ge.const "Const" value [1] : !ge.tensor<i64>
  %Add, %Add.done = ge.node Add "Add"(%n, %Const) : !ge.tensor<1xi64>
  %Const_1, %Const_1.done = ge.const "Const_1" value [1] : !ge.tensor<i64>
  %Add_1, %Add_1.done = ge.node Add "Add_1"(%Add, %Const_1) : !ge.tensor<1xi64>
  %Expand, %Expand.done = ge.node Expand "Expand"(%x, %Add_1) : !ge.tensor<?xf32>
  %values_of_an_input_output.done = ge.net_output "values_of_an_input_output"(%Expand)
}

// -----

// The earliest tensor with this dim may be in another branch.
ge.graph "among_switches" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<{B}xf32>
  %p, %p.done = ge.data "p" index 1 : !ge.tensor<bool>
  %s, %taken, %s.done = ge.switch "s"(%x, %p) : !ge.tensor<{B}xf32>, !ge.tensor<{B}xf32>
  %dims, %dims.done = ge.node Shape "dims"(%taken) : !ge.tensor<1xi32>
  %out.done = ge.net_output "out"(%dims)
}
