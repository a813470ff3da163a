find_package(GTest REQUIRED)

# lit runs every executable in this folder whose name ends in "Tests".
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(convc-runtime-tests
  Runtime/BinaryCacheTest.cpp
  Runtime/CHeader.c
  Runtime/FaultTest.cpp
  Runtime/FlushTest.cpp
  Runtime/Interception.cpp
  Runtime/InteropTest.cpp
  Runtime/NpyTest.cpp
  Runtime/PlanTest.cpp
  Runtime/SessionTest.cpp
  Runtime/SizesTest.cpp
  Runtime/TestPlan.cpp)
if(CONVC_ENABLE_GLES)
  target_sources(convc-runtime-tests PRIVATE Runtime/GlesTest.cpp)
endif()
set_target_properties(convc-runtime-tests PROPERTIES OUTPUT_NAME RuntimeTests)
target_include_directories(convc-runtime-tests PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Runtime)
target_compile_definitions(convc-runtime-tests PRIVATE
  CONVC_VERSION="${PROJECT_VERSION}")
# Optimising the test bodies would only slow the build down.
target_compile_options(convc-runtime-tests PRIVATE -O0)
target_link_libraries(convc-runtime-tests PRIVATE
  ConvcNpy ConvcRuntime GTest::gmock GTest::gtest_main)

convc_tool(convc-codegen-tests Codegen/IndexTest.cpp
  LINK ConvcCodegen GTest::gtest_main)
set_target_properties(convc-codegen-tests PROPERTIES OUTPUT_NAME CodegenTests)
