// RUN: convc-opt %s --fusion-form-kernels=half --select --schedule-pack-weights \
// RUN:   --mlir-elide-elementsattrs-if-larger=4 --mlir-elide-resource-strings-if-larger=8 | FileCheck %s

!map = tensor<1x64x4x4xf32>
!weights = tensor<64x64x1x1xf32>

module attributes {convc.target = #convc.target<"nvidia-sm90">} {
// An earlier set of kernels has packed three layers for warpgroups.
func.func @main(%x: !map) -> !map attributes {convc.packings = [
    "a", array<i64: 64, 1, 8, 64, 2, 2>, "b", array<i64: 64, 1, 8, 64, 2, 2>,
    "c", array<i64: 64, 1, 8, 64, 2, 2>]} {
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
  // A stage of the matrix core has another order.
  // CHECK: graph.unpack {{.*}} <block = 16, width = 1, depth = 32, align = 64, k_width = 2>
  %c = graph.conv2d %b, %w schedule (#schedule.gemm<tile = [4, 1, 2], workgroup = [4, 8, 1], depth = 64, core = matrix, stages = 1>)
      : (!map, !weights) -> !map loc("c")
  return %c : !map
}
}
