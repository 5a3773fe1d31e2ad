// RUN: ge-opt %s --soc Ascend910B3 --fuse-attention --check | filecheck %s

// CHECK: ge.node LogicalNot
// CHECK-NEXT: ge.node PromptFlashAttention "y"(%q, %k, %v, %{{.*}}) {{.*}}scale_value = 0.25
// CHECK-NEXT: ge.net_output
ge.graph "attention" {
  %q, %q.done = ge.data "q" index 0 : !ge.tensor<1x2x3x16xf16>
  %k, %k.done = ge.data "k" index 1 : !ge.tensor<1x2x5x16xf16>
  %v, %v.done = ge.data "v" index 2 : !ge.tensor<1x2x5x16xf16>
  %seen, %seen.done = ge.data "seen" index 3 : !ge.tensor<1x1x3x5xbool>
  %four, %four.done = ge.const "four" value [4.0] : !ge.tensor<f16>
  %lowest, %lowest.done = ge.const "lowest" value [-65504.0] : !ge.tensor<f16>
  %scores, %scores.done = ge.node BatchMatMulV2 "scores"(%q, %k) {adj_x2 = true} : !ge.tensor<1x2x3x5xf16>
  %scaled, %scaled.done = ge.node RealDiv "scaled"(%scores, %four) : !ge.tensor<1x2x3x5xf16>
  %masked, %masked.done = ge.node SelectV2 "masked"(%seen, %scaled, %lowest) : !ge.tensor<1x2x3x5xf16>
  %weights, %weights.done = ge.node SoftmaxV2 "weights"(%masked) : !ge.tensor<1x2x3x5xf16>
  %y, %y.done = ge.node BatchMatMulV2 "y"(%weights, %v) : !ge.tensor<1x2x3x16xf16>
  %out.done = ge.net_output "out"(%y)
}
