// llvmpipe would cut this sum short, so it is refused there, and right elsewhere.
// RUN: echo '{"base": "generic-gles", "max_workgroup_size": 16}' > %t.json
// RUN: (convc verify %s --target %t.json || true) 2>&1 | FileCheck %s
// CHECK: {{error: .*the plan needs long_loops, which 'llvmpipe|matches}}
func.func @main(%x: tensor<1x4x2048x1024xf32>) -> tensor<1x4x1x1xf32> {
  %y = graph.reduce mean %x axes [2, 3] keep : (tensor<1x4x2048x1024xf32>) -> tensor<1x4x1x1xf32>
  return %y : tensor<1x4x1x1xf32>
}
