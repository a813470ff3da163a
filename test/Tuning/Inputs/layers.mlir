// Three convolutions, of which the last two are the same layer. Their results
// are in buffers, so that no estimate can fuse them.
!held = tensor<1x16x8x8xf32, #graph.memory<nhwc, buffer, f32>>
func.func @layers(%x: tensor<1x16x8x8xf32>) -> tensor<1x16x1x1xf32> {
  %w1 = graph.constant dense<0.25> : tensor<16x16x1x1xf32>
  %w3 = graph.constant dense<0.125> : tensor<16x16x3x3xf32>
  %a = graph.conv2d %x, %w1 : (tensor<1x16x8x8xf32>, tensor<16x16x1x1xf32>) -> !held
  %b = graph.conv2d %a, %w3 pads [1, 1, 1, 1] : (!held, tensor<16x16x3x3xf32>) -> !held
  %c = graph.conv2d %b, %w3 pads [1, 1, 1, 1] : (!held, tensor<16x16x3x3xf32>) -> !held
  %y = graph.pool2d max %c size [8, 8] : (!held) -> tensor<1x16x1x1xf32>
  return %y : tensor<1x16x1x1xf32>
}
