"""Note which nodes a session runs, in their order."""

from xdsl_ge.interpreters.runtime.instrumentation import RunInstrumentation


class NodesRun(RunInstrumentation):
    def __init__(self):
        self.nodes = []

    def run_node(self, node, inputs, compute):
        self.nodes.append(node)
        return compute(inputs)
