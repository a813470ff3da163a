// A depthwise convolution that the 1x1 after it can inline.
!held = tensor<1x8x9x9xf32, #graph.memory<nhwc, buffer, f32>>
func.func @pair(%x: tensor<1x8x9x9xf32>) -> tensor<1x8x5x5xf32> {
  %a = graph.pool2d max %x size [2, 2] pads [1, 1, 0, 0]
      : (tensor<1x8x9x9xf32>) -> !held
  %v = graph.constant dense<1.0> : tensor<8x1x3x3xf32>
  %b = graph.conv2d %a, %v strides [2, 2] pads [1, 1, 1, 1] groups 8
      : (!held, tensor<8x1x3x3xf32>) -> tensor<1x8x5x5xf32>
  %w = graph.constant dense<1.0> : tensor<8x8x1x1xf32>
  %y = graph.conv2d %b, %w
      : (tensor<1x8x5x5xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x5x5xf32>
  return %y : tensor<1x8x5x5xf32>
}
