// DEFINE: %{target} = nvidia-sm90
// DEFINE: %{opt} = sed 's/TARGET/%{target}/' %s | convc-opt --mlir-elide-elementsattrs-if-larger=4
// DEFINE: %{form} = --fusion-form-kernels
// RUN: %{opt} %{form} --select | FileCheck %s --check-prefix=NVIDIA
// RUN: %{opt} --precision-quantize-weights=bits=8 %{form} --select --mlir-elide-resource-strings-if-larger=8 \
// RUN:   | FileCheck %s --check-prefix=QUANTIZED --implicit-check-not=schedule.winograd
// RUN: %{opt} %{form} --select=algorithm=winograd-2 2>&1 >/dev/null | FileCheck %s --check-prefix=FORCED
// RUN: %{opt} %{form} --select=explain 2>&1 >/dev/null | FileCheck %s --check-prefix=EXPLAIN
// REDEFINE: %{target} = intel-xe
// RUN: %{opt} %{form} --select | FileCheck %s --check-prefix=INTEL
// RUN: %{opt} %{form}=half --select | FileCheck %s --check-prefix=HALF --implicit-check-not=schedule.winograd
// REDEFINE: %{target} = mali
// RUN: %{opt} %{form} --select=algorithm=direct | FileCheck %s --check-prefix=CAPPED
// RUN: %{opt} %{form} --select | FileCheck %s --check-prefix=MALI --implicit-check-not=schedule.gemm

// FORCED: remark: uses implicit-gemm instead of winograd-2: Winograd needs a 3x3 kernel
// EXPLAIN: remark: chose winograd-4; estimates for nvidia-sm90: winograd-4 {{.*}} us, {{.*}}direct {{.*}} us

!map = tensor<32x128x28x28xf32>

module attributes {convc.target = "TARGET"} {

// NVIDIA: #schedule.winograd<size = 4, {{.*}}multiply = #schedule.gemm<
// QUANTIZED: #schedule.gemm<
// INTEL: #schedule.winograd<size = 4, {{.*}}#schedule.direct<form = pointwise, {{.*}}core = subgroup>
// CAPPED: #schedule.direct<tile = {{.*}} launches = 2>
// MALI: #schedule.winograd<size = 4, slices = {{[0-9]+}}, multiply = #schedule.direct<form = pointwise,
// NVIDIA: schedule #schedule.gemm<tile = [8, 1, 8]
// In f16, Winograd gains too little here to make the weights three times as large.
// HALF: schedule #schedule.direct<form = pointwise, {{.*}} core = subgroup, half = true>
// NVIDIA: schedule #schedule.direct<form = depthwise,
// NVIDIA-NOT: graph.kernel
// NVIDIA: graph.conv2d {{.*}} groups 128
func.func @maps(%x: !map) -> !map {
  %in = graph.map %x : (!map) -> !map
  %u = graph.constant dense<1.0> : tensor<128x128x3x3xf32>
  %a = graph.conv2d %in, %u pads [1, 1, 1, 1] : (!map, tensor<128x128x3x3xf32>) -> !map
  %v = graph.constant dense<1.0> : tensor<512x128x1x1xf32>
  %b = graph.conv2d %a, %v : (!map, tensor<512x128x1x1xf32>) -> tensor<32x512x28x28xf32>
  %s = graph.slice %b starts [0, 0, 0, 0] steps [1, 1, 1, 1] : tensor<32x512x28x28xf32> -> !map
  %w = graph.constant dense<1.0> : tensor<128x1x3x3xf32>
  %y = graph.conv2d %s, %w pads [1, 1, 1, 1] groups 128 : (!map, tensor<128x1x3x3xf32>) -> !map
  return %y : !map
}

// With one row, a fully connected layer shares each sum across a work-group.
// NVIDIA-LABEL: @fully_connected
// NVIDIA: schedule #schedule.direct<form = pointwise, tile = [4, 1, 1], workgroup = [{{[0-9]+}}, 1, {{[0-9][0-9]+}}]
func.func @fully_connected(%x: tensor<1x1024x1x1xf32>) -> tensor<1x64x1x1xf32> {
  %w = graph.constant dense<1.0> : tensor<64x1024x1x1xf32>
  %y = graph.conv2d %x, %w : (tensor<1x1024x1x1xf32>, tensor<64x1024x1x1xf32>) -> tensor<1x64x1x1xf32>
  return %y : tensor<1x64x1x1xf32>
}

}
