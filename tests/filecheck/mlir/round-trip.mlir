// REQUIRES: mlir
// The generic form passes through mlir-opt, and gives the same GE file.
// RUN: ge-opt %s -o %t.air
// RUN: ge-opt %s --print-op-generic | %mlir-opt --allow-unregistered-dialect | ge-opt -o %t.back.air
// RUN: cmp %t.air %t.back.air
// RUN: ge-opt %examples/train.mlir --ge-optimize -o %t.air
// RUN: ge-opt %t.air --print-op-generic | %mlir-opt --allow-unregistered-dialect \
// RUN:   | ge-opt -o %t.back.air
// RUN: cmp %t.air %t.back.air

ge.graph "图" {
  %x, %x.done = ge.data "输入" index 0 : !ge.tensor<f32>
  %go, %go.done = ge.data "go" index 1 : !ge.tensor<bool>
  %m, %m.done = ge.merge "m"(%x, %next) : !ge.tensor<f32>
  %s, %s.1, %s.done = ge.switch "s"(%m, %go) : !ge.tensor<f32>, !ge.tensor<f32>
  %next, %next.done = ge.node NextIteration "next"(%s.1) : !ge.tensor<f32>
  %odd, %odd.done = ge.node Odd "a>\"b"(%x) after(%go.done)
      {large = 1234567.0 : f32, inf = 0x7f800000 : f32, text = "名前", raw = "\FF\00", list = [1, 2]}
      : ("端口": !ge.tensor<1xf32>, unset bias) -> (y: !ge.tensor<*xf16, "FRACTAL_Z:2">)
  %call, %call.done = ge.node PartitionedCall "call"(%s) : !ge.tensor<f32> subgraphs {
    ge.graph "子图" {
      %x, %x.done = ge.data "x" index 0 : !ge.tensor<f32>
      ge.return %x
    }
  }
  ge.return %call
}
