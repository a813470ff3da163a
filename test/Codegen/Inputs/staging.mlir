!map = tensor<2x64x12x12xf32, #graph.memory<nhwc, buffer, f16>>

func.func @main(%x: tensor<2x8x12x12xf32>) -> tensor<2x64x12x12xf32> {
  %u = graph.constant dense<0.25> : tensor<64x8x1x1xf32>
  %v = graph.constant dense<0.25> : tensor<64x64x3x3xf32>
  %w = graph.constant dense<0.25> : tensor<64x64x1x1xf32>
  %a = graph.conv2d %x, %u : (tensor<2x8x12x12xf32>, tensor<64x8x1x1xf32>) -> !map
  %b = graph.conv2d %a, %v pads [1, 1, 1, 1]
      schedule(#schedule.gemm<tile = [16, 1, 2], workgroup = [4, 32, 1], depth = 144, core = warpgroup, halo = 12>)
      : (!map, tensor<64x64x3x3xf32>) -> !map
  %y = graph.conv2d %b, %w
      schedule(#schedule.gemm<tile = [16, 1, 2], workgroup = [4, 32, 1], depth = 64, core = warpgroup, groups = 2>)
      : (!map, tensor<64x64x1x1xf32>) -> tensor<2x64x12x12xf32>
  return %y : tensor<2x64x12x12xf32>
}
