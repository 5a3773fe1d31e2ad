// A training step in miniature. Five passes find work in it: try `make demo`.
ge.graph "train" {
  %image, %image.done = ge.data "image" index 0 : !ge.tensor<8x56x56x3xf16, NHWC>
  %clip, %clip.done = ge.data "clip" index 1 : !ge.tensor<bool>
  %w, %w.done = ge.variable "w" : !ge.tensor<3xf16>

  // --transpose-transdata: one TransData can go from NHWC to NC1HWC0.
  %nchw, %nchw.done = ge.transpose_d "nchw"(%image) perm [0, 3, 1, 2] : !ge.tensor<8x3x56x56xf16, NCHW>
  %pack, %pack.done = ge.trans_data "pack"(%nchw) : !ge.tensor<8x1x56x56x16xf16, NC1HWC0>

  %mean, %mean.done = ge.node ReduceMeanD "mean"(%image) {axes = [0, 1, 2]} : !ge.tensor<3xf16>
  %stack, %stack.done = ge.stack "stack" : !ge.tensor<2xresource>
  %push, %push.done = ge.stack_push "StackPush"(%stack, %mean) : !ge.tensor<3xf16>

  // --replace-with-empty-const: this slice has no elements.
  %none, %none.done = ge.node SliceD "none"(%push) {offsets = [0], size = [0]} : !ge.tensor<0xf16>

  // --resource-pair-add-control: the pop has no edge from its push yet.
  %pop, %pop.done = ge.stack_pop "StackPop"(%stack) after(%none.done) : !ge.tensor<3xf16>

  // --subgraph-io-mapping: input 0 of each branch is input 1 of the If.
  %step, %step.done = ge.if "step"(%clip, %pop) : !ge.tensor<3xf16> subgraphs {
    ge.graph "then" {
      %x, %x.done = ge.data "then/x" index 0 : !ge.tensor<3xf16>
      %y, %y.done = ge.node Tanh "then/y"(%x) : !ge.tensor<3xf16>
      ge.return %y
    }
    ge.graph "else" {
      %x, %x.done = ge.data "else/x" index 0 : !ge.tensor<3xf16>
      %y, %y.done = ge.identity "else/y"(%x) : !ge.tensor<3xf16>
      ge.return %y
    }
  }

  // --variable-prepare: this is the last write of "w".
  %update, %update.done = ge.assign "update"(%w, %step) : !ge.tensor<3xf16>
  %out.done = ge.net_output "out"(%pack, %none) after(%update.done)
}
