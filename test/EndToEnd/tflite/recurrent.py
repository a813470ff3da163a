# REQUIRES: opencl
# RUN: %python %s %t
"""Sequence LSTMs and RNNs, loops and branches."""

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from litert_model import RELU, RELU6, Model, options

TANH = schema.ActivationFunctionType.TANH
m = Model()
x = m.input([3, 3, 6])


def direction(coupled=False, peepholes=False, outputs=5):
    """Returns the weights of five units, and the states."""

    def each(count, *shape):
        return [
            None if coupled and gate == 0 else m.values(shape) / 2
            for gate in range(count)
        ]

    weights = each(4, 5, 6) + each(4, 5, outputs)
    weights += each(3, 5) if peepholes else [None] * 3
    weights += each(4, 5)
    weights += (
        [m.values([outputs, 5]), m.values([outputs])] if outputs != 5 else [None] * 2
    )
    return weights, [m.variable([3, outputs]), m.variable([3, 5])], each(4, 5)


def add_lstm(features, normalizes=False, activation=TANH, **fields):
    weights, states, norms = direction(**features)
    table = options(
        "UnidirectionalSequenceLSTM", fusedActivationFunction=activation, **fields
    )
    norms = norms if normalizes else [None] * 4
    m.output(m.op("UNIDIRECTIONAL_SEQUENCE_LSTM", x, *weights, *states, *norms, table))


add_lstm({}, cellClip=0.5)
add_lstm({"coupled": True}, timeMajor=True)
add_lstm({"peepholes": True, "outputs": 4}, activation=RELU6, projClip=0.7)
add_lstm({"coupled": True}, normalizes=True)
forward, backward = direction(), direction()
table = options(
    "BidirectionalSequenceLSTM", fusedActivationFunction=TANH, mergeOutputs=True
)
operands = forward[0] + backward[0] + forward[1] + backward[1] + [None] * 9
m.output(m.op("BIDIRECTIONAL_SEQUENCE_LSTM", x, *operands, table))
operands = m.values([5, 6]), m.values([5, 5]), m.values([5]), m.variable([3, 5])
table = options("SequenceRNN", fusedActivationFunction=RELU)
m.output(m.op("UNIDIRECTIONAL_SEQUENCE_RNN", x, *operands, table))
m.check("recurrent")

m = Model()
x = m.input([4])
condition, graph = m.subgraph()
graph.output(graph.op("LESS", graph.input([], np.int32), 3, dtype=bool))
graph.input([4])
body, graph = m.subgraph()
counter, state = graph.input([], np.int32), graph.input([4])
graph.output(
    graph.op("ADD", counter, 1), graph.op("MUL", state, m.values([4]), shape=[4])
)
table = options("While", condSubgraphIndex=condition, bodySubgraphIndex=body)
counter, state = m.op("WHILE", 0, x, table, count=2)
m.graph.tensors[counter.index].type = schema.TensorType.INT32
m.output(state)

branches = []
for kind in "EXP", "NEG":
    number, graph = m.subgraph()
    graph.output(graph.op(kind, graph.input([4]), shape=[4]))
    branches.append(number)
table = options("If", thenSubgraphIndex=branches[0], elseSubgraphIndex=branches[1])
total = m.op("SUM", x, [0], options("Reducer"))
for kind in "LESS", "GREATER":
    m.output(m.op("IF", m.op(kind, total, 0.0, dtype=bool), x, table, dtype=np.float32))
m.check("control")
