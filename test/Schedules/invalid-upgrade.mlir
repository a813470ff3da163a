// RUN: convc-opt %s --split-input-file --verify-diagnostics --fusion-form-kernels

func.func @tile_size(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{expected 'tile' to be from 1 to 256, found 4x0x1}}
  %y = graph.conv2d %x, %w schedule <direct, tile = [4, 0, 1], workgroup = [1, 8, 1]>
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @tile_rank(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{expected three sizes in the tile and the workgroup}}
  %y = graph.conv2d %x, %w schedule <direct, tile = [4, 1], workgroup = [1, 8, 1]>
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @winograd_size(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{expected a Winograd tile of 2 or 4, found 3}}
  %y = graph.conv2d %x, %w schedule <direct, tile = [4, 1, 1], workgroup = [1, 8, 1], winograd = 3>
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @depth(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{expected 'depth' to be from 1 to 4096, found 0}}
  %y = graph.conv2d %x, %w schedule <direct, tile = [4, 1, 1], workgroup = [1, 8, 1], depth = 0>
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @slices(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{only Winograd has slices}}
  %y = graph.conv2d %x, %w schedule <direct, tile = [4, 1, 1], workgroup = [1, 8, 1], slices = 2>
      : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}

// -----

func.func @stages(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{expected 'stages' to be from 0 to 16, found 17}}
  %y = graph.conv2d %x, %w schedule <implicit_gemm, tile = [4, 1, 2], workgroup = [4, 8, 1], slabs = 17>
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @resident_split(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  // expected-error @+1 {{a split sum is neither Winograd nor resident}}
  %y = graph.conv2d %x, %w schedule <implicit_gemm, tile = [4, 1, 2], workgroup = [4, 8, 1], split = 2, resident = true>
      : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @box_rank(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{expected a box of four sizes, with channels in fours, found 16x4x4}}
  %y = graph.map %x {graph.tiling = #graph.tiling<box = [16, 4, 4], items = 32>} : (tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @box_empty(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{expected a tile of four positive sizes}}
  %y = graph.map %x {graph.tiling = #graph.tiling<box = [1, 16, 0, 4], items = 32>} : (tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @box_channels(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{with channels in fours, found 1x6x4x4}}
  %y = graph.map %x {graph.tiling = #graph.tiling<box = [1, 6, 4, 4], items = 32>} : (tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @items(%x: tensor<1x16x4x4xf32>) {
  // expected-error @+1 {{expected 'items' to be from 1 to 4096, found 0}}
  %y = graph.map %x {graph.tiling = #graph.tiling<box = [1, 16, 4, 4], items = 0>} : (tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  return
}

// -----

!local = tensor<1x16x4x4xf32, #graph.memory<nhwc, local, f32>>
func.func @unscheduled_producer(%x: tensor<1x16x4x4xf32>, %w: tensor<16x16x1x1xf32>) {
  %a = graph.conv2d %x, %w : (tensor<1x16x4x4xf32>, tensor<16x16x1x1xf32>) -> !local
  // expected-error @+1 {{it does not have one schedule for each convolution}}
  %y = graph.map %a {graph.tiling = #graph.tiling<box = [1, 16, 4, 4], items = 8>} : (!local) -> tensor<1x16x4x4xf32>
  return
}

// -----

func.func @no_schedule(%x: tensor<1x8x4x4xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{expected a #schedule attribute}}
  %y = graph.conv2d %x, %w schedule ("fast") : (tensor<1x8x4x4xf32>, tensor<8x8x1x1xf32>) -> tensor<1x8x4x4xf32>
  return
}
