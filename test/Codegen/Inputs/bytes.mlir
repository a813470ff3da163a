!port = tensor<1x64x8x8xui8>
!held = tensor<1x64x8x8xui8, #graph.memory<nhwc, buffer, ui8>>
func.func @main(%x: !port, %y: !port) -> tensor<1x64x8x8xi32> {
  %a = graph.map %x : (!port) -> !held
  %b = graph.map %y : (!port) -> !held
  %w = graph.constant dense<1> : tensor<64x64x1x1xi8>
  %c = graph.conv2d %a, %w
      schedule (#schedule.gemm<tile = [8, 1, 2], workgroup = [4, 16, 1], depth = 64, core = matrix, stages = 1>)
      with %b
      : (!held, tensor<64x64x1x1xi8>, !held) -> !held {
  ^bb0(%sum: i32, %residual: i32):
    %total = arith.addi %sum, %residual : i32
    graph.yield %total : i32
  }
  %d = graph.conv2d %c, %w
      schedule (#schedule.gemm<tile = [8, 1, 2], workgroup = [4, 16, 1], depth = 64, core = matrix, stages = 1>)
      : (!held, tensor<64x64x1x1xi8>) -> tensor<1x64x8x8xi32>
  return %d : tensor<1x64x8x8xi32>
}
