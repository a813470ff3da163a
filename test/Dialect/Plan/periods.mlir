// RUN: convc-opt %s --plan-merge-dispatches | FileCheck %s --implicit-check-not='plan.dispatch'

!map = !kernel.buffer<128 x i32>

module attributes {convc.target = #convc.target<"nvidia-sm90", portable = false, max_launch_layers = 4>} {

plan.program attributes {shares_launches} {
  %x = plan.alloc : !map
  // The cuts follow the period, so that its layers are built once.
  // CHECK: plan.dispatch @persistent{{.*}} groups 2(
  // CHECK-COUNT-2: plan.dispatch @persistent{{.*}} groups 130(
  plan.dispatch @a groups 1 (%x) : !map
  plan.dispatch @a groups 1 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @c groups 100 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @b groups 10 (%x) : !map
  plan.dispatch @c groups 100 (%x) : !map

  // CHECK: plan.dispatch @a groups 100000
  plan.dispatch @a groups 100000 (%x) : !map
}

func.func @a(%output: !map) attributes {kernel.workgroup_size = 128} {
  %item = kernel.id item
  kernel.store %item, %output[%item] : i32 -> !map
  return
}

func.func @b(%output: !map) attributes {kernel.workgroup_size = 128} {
  %item = kernel.id item
  kernel.store %item, %output[%item] : i32 -> !map
  return
}

func.func @c(%output: !map) attributes {kernel.workgroup_size = 128} {
  %item = kernel.id item
  kernel.store %item, %output[%item] : i32 -> !map
  return
}

}
