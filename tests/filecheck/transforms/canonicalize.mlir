// RUN: xdsl-opt %s --split-input-file -p canonicalize | filecheck %s
// RUN: ge-opt %s --split-input-file -p canonicalize --check > %t
// RUN: ge-opt --split-input-file -p canonicalize < %t | diff %t -

// CHECK-LABEL: ge.graph "identity_transpose"
// CHECK: "out"(%x)
ge.graph "identity_transpose" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x4xf32>
  %t, %t.done = ge.transpose_d "t"(%x) perm [0, 1, 2] : !ge.tensor<2x3x4xf32>
  %out.done = ge.net_output "out"(%t)
}

// -----

// CHECK-LABEL: ge.graph "inverse_transposes"
// CHECK: "x"
// CHECK-NEXT: "out"(%x)
ge.graph "inverse_transposes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<?x3xf32>
  %a, %a.done = ge.transpose_d "a"(%x) perm [1, 0] : !ge.tensor<3x?xf32>
  %b, %b.done = ge.transpose_d "b"(%a) perm [1, 0] : !ge.tensor<?x3xf32>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "joined_transposes"
// CHECK: "x"
// CHECK-NEXT: "b"(%x) perm [1, 2, 0]
ge.graph "joined_transposes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x4xf32>
  %a, %a.done = ge.transpose_d "a"(%x) perm [1, 0, 2] : !ge.tensor<3x2x4xf32>
  %b, %b.done = ge.transpose_d "b"(%a) perm [0, 2, 1] : !ge.tensor<3x4x2xf32>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "joined_by_constant_perms"
// CHECK: "x"
// CHECK-NEXT: "b/perm" value [2, 0, 1]
// CHECK-NEXT: "b"(%x, %perm)
ge.graph "joined_by_constant_perms" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x4xf32>
  %p, %p.done = ge.const "p" value [1, 2, 0] : !ge.tensor<3xi32>
  %a, %a.done = ge.transpose "a"(%x, %p) : !ge.tensor<3x4x2xf32>
  %b, %b.done = ge.transpose "b"(%a, %p) : !ge.tensor<4x2x3xf32>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "pack_unpack"
// CHECK: "x"
// CHECK-NEXT: "out"(%x)
ge.graph "pack_unpack" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x3x2x2xf16, NCHW>
  %a, %a.done = ge.trans_data "a"(%x) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %b, %b.done = ge.trans_data "b"(%a) : !ge.tensor<1x3x2x2xf16, NCHW>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "unit_dims"
// CHECK-NOT: trans_data
// CHECK: "out"(%x, %y)
ge.graph "unit_dims" attributes {_graph_has_been_added = true} {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x1x2x4x16xf16, NC1HWC0>
  %a, %a.done = ge.trans_data "a"(%x) : !ge.tensor<1x16x2x4xf16, NCHW>
  %b, %b.done = ge.trans_data "b"(%a) : (src: !ge.tensor<1x16x2x4xf16, NCHW>) -> (dst: !ge.tensor<1x1x2x4x16xf16, NC1HWC0>)
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<1x1x1x4x16xf16, NC1HWC0>
  %c, %c.done = ge.trans_data "c"(%y) : !ge.tensor<1x16x1x4xf16, NCHW>
  %d, %d.done = ge.trans_data "d"(%c) : (src: !ge.tensor<1x16x4x1xf16, NCHW>) -> (dst: !ge.tensor<1x1x4x1x16xf16, NC1HWC0>)
  %out.done = ge.net_output "out"(%b, %d)
}

// -----

// CHECK-LABEL: ge.graph "padding_is_cleared"
// CHECK: "b"(%a)
// CHECK-NEXT: "out"(%b)
ge.graph "padding_is_cleared" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %a, %a.done = ge.trans_data "a"(%x) : !ge.tensor<1x3x2x2xf16, NCHW>
  %b, %b.done = ge.trans_data "b"(%a) : !ge.tensor<1x1x2x2x16xf16, NC1HWC0>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "same_layout"
// CHECK: "out"(%x)
ge.graph "same_layout" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<1x3x2x2xf16, NCHW>
  %a, %a.done = ge.trans_data "a"(%x) : !ge.tensor<1x3x2x2xf16, NCHW>
  %out.done = ge.net_output "out"(%a)
}

// -----

// CHECK-LABEL: ge.graph "casts"
// CHECK: "e"(%d)
// CHECK-NEXT: "out"(%x, %x, %e)
ge.graph "casts" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2xf32>
  %a, %a.done = ge.node Cast "a"(%x) : !ge.tensor<2xf64>
  %b, %b.done = ge.node Cast "b"(%a) : !ge.tensor<2xf32>
  %c, %c.done = ge.node Cast "c"(%x) : !ge.tensor<2xf32>
  %d, %d.done = ge.node Cast "d"(%x) : !ge.tensor<2xf16>
  %e, %e.done = ge.node Cast "e"(%d) : !ge.tensor<2xf32>
  %out.done = ge.net_output "out"(%b, %c, %e)
}

// -----

// CHECK-LABEL: ge.graph "reshapes"
// CHECK: "flat"(%x, %{{.*}})
// CHECK-NEXT: "out"(%x, %x, %flat)
ge.graph "reshapes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x4xf32>
  %s, %s.done = ge.const "s" value [2, 3, 4] : !ge.tensor<3xi32>
  %t, %t.done = ge.const "t" value [6, 4] : !ge.tensor<2xi32>
  %u, %u.done = ge.const "u" value [-1] : !ge.tensor<1xi32>
  %same, %same.done = ge.node Reshape "same"(%x, %s) : !ge.tensor<2x3x4xf32>
  %a, %a.done = ge.node Reshape "a"(%x, %t) : !ge.tensor<6x4xf32>
  %back, %back.done = ge.node Reshape "back"(%a, %s) : !ge.tensor<2x3x4xf32>
  %flat, %flat.done = ge.node Reshape "flat"(%a, %u) : !ge.tensor<24xf32>
  %out.done = ge.net_output "out"(%same, %back, %flat)
}

// -----

// CHECK-LABEL: ge.graph "reshape_copies_a_dim"
// CHECK: value [6, 2, 2]
// CHECK-NEXT: "b"(%x, %{{.*}})
ge.graph "reshape_copies_a_dim" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x3x4xf32>
  %s, %s.done = ge.const "s" value [6, 4] : !ge.tensor<2xi32>
  %t, %t.done = ge.const "t" value [0, 2, 2] : !ge.tensor<3xi32>
  %a, %a.done = ge.node Reshape "a"(%x, %s) : !ge.tensor<6x4xf32>
  %b, %b.done = ge.node Reshape "b"(%a, %t) : !ge.tensor<6x2x2xf32>
  %out.done = ge.net_output "out"(%b)
}

// -----

// CHECK-LABEL: ge.graph "read_before_write"
// CHECK: "b"(%a)
// CHECK-NEXT: "c"(%a)
// CHECK-NEXT: "out"(%b, %c)
ge.graph "read_before_write" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<2x2x2xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<2x2x2xf32>
  %a, %a.done = ge.transpose_d "a"(%w) perm [1, 0, 2] : !ge.tensor<2x2x2xf32>
  %set, %set.done = ge.assign "set"(%w, %x) after(%a.done) : !ge.tensor<2x2x2xf32>
  %b, %b.done = ge.transpose_d "b"(%a) after(%set.done) perm [1, 0, 2] : !ge.tensor<2x2x2xf32>
  %c, %c.done = ge.transpose_d "c"(%a) after(%set.done) perm [0, 2, 1] : !ge.tensor<2x2x2xf32>
  %out.done = ge.net_output "out"(%b, %c)
}
