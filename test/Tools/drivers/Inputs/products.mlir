// Convolutions of floats, attention, and a convolution of bytes.
!map = tensor<1x64x14x14xf32>
!bytes = tensor<1x64x14x14xi8>
!sums = tensor<1x64x14x14xi32>
!rows = tensor<2x48x16xf32>
!columns = tensor<2x16x48xf32>
!scores = tensor<2x48x48xf32>

func.func @main(%x: !map, %q: !rows, %k: !columns, %codes: !bytes) -> (!map, !rows, !sums) {
  %w = graph.constant dense<0.01> : tensor<64x64x3x3xf32>
  %a = graph.conv2d %x, %w pads [1, 1, 1, 1] : (!map, tensor<64x64x3x3xf32>) -> !map
  %b = graph.conv2d %a, %w pads [1, 1, 1, 1] : (!map, tensor<64x64x3x3xf32>) -> !map
  %s = graph.matmul %q, %k : (!rows, !columns) -> !scores
  %p = graph.normalize softmax %s axes [2] : (!scores) -> !scores
  %y = graph.matmul %p, %q : (!scores, !rows) -> !rows
  %v = graph.constant dense<1> : tensor<64x64x1x1xi8>
  %z = graph.conv2d %codes, %v : (!bytes, tensor<64x64x1x1xi8>) -> !sums
  return %b, %y, %z : !map, !rows, !sums
}
