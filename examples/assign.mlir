ge.graph "assign" {
  %x, %x.done = ge.data "x" index 0 : !ge.tensor<4xf32>
  %w, %w.done = ge.variable "w" : !ge.tensor<4xf32>
  %set, %set.done = ge.assign "set"(%w, %x) : !ge.tensor<4xf32>
  %out.done = ge.net_output "out"(%set)
}
