"""Real kernels agree with the host reference in every trial, and the tuned plan is right."""

# REQUIRES: opencl
# RUN: env PYTHONPATH=%S/Inputs %python %s %t

from pathlib import Path

from tuning import INPUTS, check_replay, convc, finish, read_layers, start

# Launches cost so much that the pair is measured inlined and in tiles too.
Path("staged.json").write_text(
    '{"base": "nvidia-sm90", "dot_product": "", "max_workgroup_size": 64,'
    ' "launch_microseconds": 1000}'
)
PAIR = INPUTS / "pair.mlir"
# A race could choose nchw, in which nothing is inlined.
tuner = start("--target", "staged.json", "--layout", "nhwc", model=PAIR)
log = finish(tuner, interrupt_at="4/4 kernels")
assert "warning" not in log, log
pairs = [e for e in read_layers().values() if e["kernel"].count("graph.conv2d") == 2]
assert sorted("local" in entry["kernel"] for entry in pairs) == [False, True]
check_replay(model=PAIR)
assert "matches" in convc("verify", PAIR, "--tuning-db", "db.json")

# A worker leaves wide integers zero, and so must the reference.
Path("sum.mlir").write_text("""
!codes = tensor<1x8x8x8xi8>
!sums = tensor<1x8x8x8xi32>
func.func @main(%x: !codes, %r: !sums) -> !sums {
  %w = graph.constant dense<3> : tensor<8x8x1x1xi8>
  %s = graph.conv2d %x, %w : (!codes, tensor<8x8x1x1xi8>) -> !sums
  %y = graph.binary add %s, %r : (!sums, !sums) -> !sums
  return %y : !sums
}""")
log = finish(start(model="sum.mlir", database="sum.json", seconds=8))
assert "wrong" not in log, log
