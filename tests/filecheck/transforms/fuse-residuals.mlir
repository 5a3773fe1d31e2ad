// RUN: ge-opt %s --split-input-file --soc Ascend910B3 --fuse-residuals --check | filecheck %s

// CHECK-LABEL: ge.graph "sum-is-read"
// CHECK: %[[Y:[^,]+]], %{{[^,]+}}, %{{[^,]+}}, %[[SUM:[^,]+]], %{{[^ ]+}} = ge.node AddLayerNorm {{.*}}(%a, %b, %g, %g) {additional_output = true, epsilon = 0.25 : f32}
// CHECK-NEXT: ge.net_output "out"(%[[Y]], %[[SUM]])
ge.graph "sum-is-read" {
  %a, %a.done = ge.data "a" index 0 : !ge.tensor<{n}x2xf32>
  %b, %b.done = ge.data "b" index 1 : !ge.tensor<{n}x2xf32>
  %g, %g.done = ge.const "g" value [1.0, 2.0] : !ge.tensor<2xf32>
  %s, %s.done = ge.node Add "s"(%a, %b) : !ge.tensor<{n}x2xf32>
  %y, %y.1, %y.2, %y.done = ge.node LayerNorm "y"(%s, %g, %g) {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.25 : f32} : !ge.tensor<{n}x2xf32>, !ge.tensor<{n}x1xf32>, !ge.tensor<{n}x1xf32>
  %out.done = ge.net_output "out"(%y, %s)
}

// -----

// The chip need not write the sum.
// CHECK-LABEL: ge.graph "sum-is-not-read"
// CHECK: ge.node AddLayerNorm {{.*}}(%a, %b, %g, %g) {epsilon = 0.25 : f32}
ge.graph "sum-is-not-read" {
  %a, %a.done = ge.data "a" index 0 : !ge.tensor<{n}x2xf32>
  %b, %b.done = ge.data "b" index 1 : !ge.tensor<{n}x2xf32>
  %g, %g.done = ge.const "g" value [1.0, 2.0] : !ge.tensor<2xf32>
  %s, %s.done = ge.node Add "s"(%a, %b) : !ge.tensor<{n}x2xf32>
  %y, %y.1, %y.2, %y.done = ge.node LayerNorm "y"(%s, %g, %g) {begin_norm_axis = 1, begin_params_axis = 1, epsilon = 0.25 : f32} : !ge.tensor<{n}x2xf32>, !ge.tensor<{n}x1xf32>, !ge.tensor<{n}x1xf32>
  %out.done = ge.net_output "out"(%y)
}
