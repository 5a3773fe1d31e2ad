// RUN: ge-opt %s --replace-with-empty-const | filecheck %s

// GE gives outputs of one shape one Const, whatever their dtypes.
// CHECK-LABEL: ge.graph "empty_dtypes"
// CHECK: ge.const "dynamic_const_1" {{.*}}: !ge.tensor<0xi32>
// CHECK-NEXT: ge.const "dynamic_const_0" {{.*}}: !ge.tensor<0xf32>
// CHECK-NEXT: "out"(%dynamic_const_0, %dynamic_const_1)
ge.graph "empty_dtypes" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<0xf32>
  %y, %y.done = ge.data "y" index 1 : !ge.tensor<0xi32>
  %e, %e.1, %e.done = ge.node IdentityN "e"(%x, %y) : !ge.tensor<0xf32>, !ge.tensor<0xi32>
  %out.done = ge.net_output "out"(%e, %e.1)
}
