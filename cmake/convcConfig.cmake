# Defines convc::runtime, convc::runtime_static and convc_add_model, and the
# programs convc::convc and convc::convc-run where they are installed.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/convcTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/ConvcAddModel.cmake)
