!port = tensor<1x32x8x8xf32>
!held = tensor<1x32x8x8xf32, #graph.memory<nhwc, buffer, f16>>
func.func @main(%x: !port) -> !port {
  %a = graph.pool2d max %x size [1, 1] : (!port) -> !held
  %w = graph.constant dense<1.0> : tensor<32x1x3x3xf32>
  %b = graph.conv2d %a, %w pads [1, 1, 1, 1] groups 32
      schedule <depthwise, tile = [8, 1, 1], workgroup = [4, 8, 1], core = packed>
      : (!held, tensor<32x1x3x3xf32>) -> !held
  %y = graph.pool2d max %b size [1, 1] : (!held) -> !port
  return %y : !port
}
