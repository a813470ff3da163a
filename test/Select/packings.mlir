// RUN: convc-opt %s --fusion-form-kernels=half --select --schedule-pack-weights \
// RUN:   --mlir-elide-elementsattrs-if-larger=4 --mlir-elide-resource-strings-if-larger=8 | FileCheck %s

!map = tensor<1x64x4x4xf32>
!weights = tensor<64x64x1x1xf32>

module attributes {convc.target = #convc.target<"nvidia-sm90">} {
// An earlier set of kernels has packed the last layer for the matrix core, and
// the others for warpgroups.
func.func @main(%x: !map) -> !map attributes {convc.packings = [
    "a", array<i64: 64, 1, 8, 64, 2, 2>, "b", array<i64: 64, 1, 8, 64, 2, 2>,
    "c", array<i64: 64, 1, 8, 64, 2, 2>, "d", array<i64: 64, 1, 8, 64, 2, 2>,
    "e", array<i64: 64, 1, 8, 64, 2, 2>, "f", array<i64: 64, 1, 32, 64, 2, 0>]} {
  %w = graph.constant dense<1.0> : !weights
  %in = graph.map %x : (!map) -> !map
  // Lanes that read global memory take them as they are.
  // CHECK: graph.unpack {{.*}} <block = 64, width = 1, depth = 8, align = 64, k_width = 2, n_width = 2>
  %a = graph.conv2d %in, %w schedule (#schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], depth = 64, core = matrix, stages = 0>)
      : (!map, !weights) -> !map loc("a")
  // So does a warpgroup with a smaller block.
  // CHECK: graph.unpack {{.*}} <block = 64, width = 1, depth = 8, align = 64, k_width = 2, n_width = 2>
  %b = graph.conv2d %a, %w schedule (#schedule.gemm<tile = [8, 1, 2], workgroup = [4, 32, 1], depth = 64, core = warpgroup, stages = 1>)
      : (!map, !weights) -> !map loc("b")
  // And a stage of the matrix core, whatever the width of its tile.
  // CHECK-COUNT-3: graph.unpack {{.*}} <block = 64, width = 1, depth = 8, align = 64, k_width = 2, n_width = 2>
  %c = graph.conv2d %b, %w schedule (#schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], depth = 64, core = matrix, stages = 1>)
      : (!map, !weights) -> !map loc("c")
  %d = graph.conv2d %c, %w schedule (#schedule.gemm<tile = [2, 1, 2], workgroup = [8, 8, 2], depth = 64, core = matrix, stages = 1>)
      : (!map, !weights) -> !map loc("d")
  %e = graph.conv2d %d, %w schedule (#schedule.gemm<tile = [16, 1, 2], workgroup = [4, 8, 1], depth = 32, core = matrix, stages = 2>)
      : (!map, !weights) -> !map loc("e")
  // A warpgroup reads only its own order.
  // CHECK: graph.unpack {{.*}} <block = 32, width = 1, depth = 8, align = 64, k_width = 2, n_width = 2>
  %f = graph.conv2d %e, %w schedule (#schedule.gemm<tile = [8, 1, 2], workgroup = [4, 32, 1], depth = 64, core = warpgroup, stages = 1>)
      : (!map, !weights) -> !map loc("f")
  return %f : !map
}
}
