// A model whose plan is small, and has weights and a tensor between two layers.
func.func @main(%x: tensor<1x4x4x4xf32>) -> tensor<1x4x2x2xf32> {
  %w = graph.constant dense<0.5> : tensor<4x4x1x1xf32>
  %c = graph.conv2d %x, %w strides [2, 2]
      : (tensor<1x4x4x4xf32>, tensor<4x4x1x1xf32>) -> tensor<1x4x2x2xf32>
  %y = graph.conv2d %c, %w
      : (tensor<1x4x2x2xf32>, tensor<4x4x1x1xf32>) -> tensor<1x4x2x2xf32>
  return %y : tensor<1x4x2x2xf32>
}
