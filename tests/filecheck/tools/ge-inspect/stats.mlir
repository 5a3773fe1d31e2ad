// RUN: ge-inspect stats %s | filecheck %s --strict-whitespace
// RUN: ge-inspect stats - -f mlir --top 1 < %s | filecheck %s --check-prefix TOP

ge.graph "g" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<?x3xf32>
  %w, %w.done = ge.variable "权重" : !ge.tensor<2x3xf32>
  %r, %r.done = ge.variable "read" : !ge.tensor<2xf32>
  %c, %c.done = ge.const "c" value [1.0, 2.0, 3.0, 4.0, 5.0, 6.0] : !ge.tensor<2x3xf32>
  %s, %s.done = ge.const "s" value "0x" : !ge.tensor<1000xf32>
  %i, %i.done = ge.ref_identity "i"(%w) : !ge.tensor<2x3xf32>
  %a, %a.done = ge.assign "a"(%i, %c) : !ge.tensor<2x3xf32>
  %f, %f.done = ge.framework_op Fancy "f"(%r) : !ge.tensor<2x3xf32>
  %ref, %ref.done = ge.variable "ref"(%f) {ref_var_src_var_name = "权重"} : !ge.tensor<2x3xf32>
  %u, %u.done = ge.transpose_d "u"(%x) perm [1, 0] : !ge.tensor<3x?xf32>
  %t, %t.done = ge.transpose_d "t"(%c) perm [1, 0] : !ge.tensor<3x2xf32>
  %out.done = ge.net_output "out"(%t, %t)
}

// CHECK:12 nodes in 1 graph
// CHECK-NEXT:Weights: 24 bytes in 1 constant
// CHECK-NEXT:Stripped weights: 4,000 bytes in 1 constant
// CHECK:      3  Variable
// CHECK:      1  Fancy
// CHECK:Variables: 32 bytes in 2 variables
// CHECK-NEXT:  bytes  name  type       writers
// CHECK-NEXT:     24  权重  <2x3xf32>  a (Assign), f (Fancy)
// CHECK-NEXT:      8  read  <2xf32>    -
// CHECK:Dynamic shapes: 2 nodes
// CHECK:Conversions: 24 bytes in 1 conversion, and 1 conversion of unknown size
// CHECK:       24  t (TransposeD)  <2x3xf32>  <3x2xf32>  c (Const)  out (NetOutput)
// CHECK-NEXT:  unknown  u (TransposeD)  <?x3xf32>  <3x?xf32>  x (Data)   -

// TOP: 3 Variable
// TOP-NEXT: ... and 7 more
