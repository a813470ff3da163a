// RUN: convc-opt %s --graph-fuse --fusion-form-kernels=half --select | FileCheck %s

!small = tensor<1x64x56x56xf32>
!large = tensor<32x64x56x56xf32>

module attributes {convc.target = "nvidia-sm90"} {

// A launch takes longer than this layer does.
// CHECK: @short{{.*}} attributes {convc.shares_launches = true}
func.func @short(%x: !small) -> !small {
  %y = graph.pool2d max %x size [1, 1] : (!small) -> !small
  return %y : !small
}

// CHECK: @long{{.*}} attributes {convc.shares_launches = false}
func.func @long(%x: !large) -> !large {
  %y = graph.pool2d max %x size [1, 1] : (!large) -> !large
  return %y : !large
}

// CHECK: @given{{.*}} attributes {convc.shares_launches = false}
func.func @given(%x: !small) -> !small attributes {convc.shares_launches = false} {
  %y = graph.pool2d max %x size [1, 1] : (!small) -> !small
  return %y : !small
}

}
