// Three layers, each of which could be a stage of the next.
func.func @chain(%x: tensor<1x8x4x4xf32>) -> tensor<1x32x4x4xf32> {
  %u = graph.constant dense<1.0> : tensor<16x8x1x1xf32>
  %v = graph.constant dense<1.0> : tensor<24x16x1x1xf32>
  %w = graph.constant dense<1.0> : tensor<32x24x1x1xf32>
  %a = graph.conv2d %x, %u : (tensor<1x8x4x4xf32>, tensor<16x8x1x1xf32>) -> tensor<1x16x4x4xf32>
  %b = graph.conv2d %a, %v : (tensor<1x16x4x4xf32>, tensor<24x16x1x1xf32>) -> tensor<1x24x4x4xf32>
  %y = graph.conv2d %b, %w : (tensor<1x24x4x4xf32>, tensor<32x24x1x1xf32>) -> tensor<1x32x4x4xf32>
  return %y : tensor<1x32x4x4xf32>
}
