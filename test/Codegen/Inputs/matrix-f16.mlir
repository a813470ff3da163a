!port = tensor<1x64x8x8xf32>
!held = tensor<1x64x8x8xf32, #graph.memory<nhwc, buffer, f16>>
func.func @main(%x: !port) -> !port {
  %a = graph.pool2d max %x size [1, 1] : (!port) -> !held
  %w = graph.constant dense<1.0> : tensor<64x64x3x3xf32>
  %b = graph.conv2d %a, %w pads [1, 1, 1, 1]
      schedule <implicit_gemm, tile = [8, 1, 2], workgroup = [4, 16, 1], depth = 64, core = matrix, slabs = 3>
      : (!held, tensor<64x64x3x3xf32>) -> !held
  %y = graph.pool2d max %b size [1, 1] : (!held) -> !port
  return %y : !port
}
