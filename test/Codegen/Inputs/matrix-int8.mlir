!port = tensor<1x64x8x8xi8>
!held = tensor<1x64x8x8xi8, #graph.memory<nhwc, buffer, i8>>
func.func @main(%x: !port) -> tensor<1x32x8x8xi32> {
  %a = graph.map %x : (!port) -> !held
  %w = graph.constant dense<1> : tensor<32x64x3x3xi8>
  %y = graph.conv2d %a, %w pads [1, 1, 1, 1] zero_points [3, 1]
      schedule <implicit_gemm, tile = [4, 1, 2], workgroup = [4, 16, 1], depth = 64, core = matrix>
      : (!held, tensor<32x64x3x3xi8>) -> tensor<1x32x8x8xi32>
  return %y : tensor<1x32x8x8xi32>
}
