// RUN: ge-opt %s --fuse-bare-normalizations --check | filecheck %s

// CHECK: ge.const {{.*}} value [1.0, 1.0]
// CHECK-NEXT: ge.node RmsNorm "y"(%x, {{.*}}) {epsilon = 0.25 : f32}
// CHECK-NEXT: ge.net_output
ge.graph "no-gamma" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<3x2xf32>
  %eps, %eps.done = ge.const "eps" value [0.25] : !ge.tensor<f32>
  %squares, %squares.done = ge.node Square "squares"(%x) : !ge.tensor<3x2xf32>
  %mean, %mean.done = ge.node ReduceMeanD "mean"(%squares) {axes = [1], keep_dims = true} : !ge.tensor<3x1xf32>
  %sum, %sum.done = ge.node Add "sum"(%mean, %eps) : !ge.tensor<3x1xf32>
  %factor, %factor.done = ge.node Rsqrt "factor"(%sum) : !ge.tensor<3x1xf32>
  %y, %y.done = ge.node Mul "y"(%x, %factor) : !ge.tensor<3x2xf32>
  %out.done = ge.net_output "out"(%y)
}
