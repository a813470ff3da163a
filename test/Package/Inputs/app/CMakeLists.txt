# An application in one language, C or CXX, with an embedded model.

cmake_minimum_required(VERSION 3.22)
project(app LANGUAGES ${LANGUAGE})

if(CONVC_SOURCE)
  add_subdirectory(${CONVC_SOURCE} convc EXCLUDE_FROM_ALL)
else()
  find_package(convc 0.1 REQUIRED)
endif()
convc_add_model(square square.mlir OPTIONS --storage buffer)

set(main_C main.c)
set(main_CXX main.cpp)
foreach(library runtime runtime_static)
  add_executable(${library} ${main_${LANGUAGE}})
  target_compile_options(${library} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(${library} PRIVATE convc::${library} square)
endforeach()
