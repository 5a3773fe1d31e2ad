// REQUIRES: graphviz
// RUN: ge-inspect draw %s -o %t.svg && filecheck %s < %t.svg

// Names stay text.
ge.graph "g" {
  %a = ge.no_op "\"]; a -> b \\N\0A<b>&lt;名前\\"
}
// CHECK: >&quot;]; a &#45;&gt; b \N\n&lt;b&gt;&amp;lt;名前\</text>
