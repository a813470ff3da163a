func.func @main(%x: tensor<1x4xf32> {graph.name = "x"})
    -> (tensor<1x4xf32> {graph.name = "y"}) {
  %y = graph.binary mul %x, %x : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
  return %y : tensor<1x4xf32>
}
