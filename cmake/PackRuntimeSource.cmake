# Writes NAME.tar.gz, from which CMake and a C++ compiler alone build the runtime
# and convc-run. It reads the project in SOURCE, and the HEADERS of others in the
# include/ of the build tree that it runs in.

cmake_minimum_required(VERSION 3.22)

file(REMOVE_RECURSE ${NAME})
foreach(path CMakeLists.txt CMakePresets.json LICENSE README.md cmake docs examples
    include/convc/Runtime lib/Runtime tools/convc-run)
  cmake_path(GET path PARENT_PATH folder)
  file(COPY ${SOURCE}/${path} DESTINATION ${NAME}/${folder} PATTERN __pycache__ EXCLUDE)
endforeach()

foreach(header IN LISTS HEADERS ITEMS convc/Runtime)
  cmake_path(GET header PARENT_PATH folder)
  file(REAL_PATH include/${header} original)
  file(COPY ${original} DESTINATION ${NAME}/bundled/${folder})
endforeach()

execute_process(COMMAND ${CMAKE_COMMAND} -E tar czf ${NAME}.tar.gz ${NAME}
  COMMAND_ERROR_IS_FATAL ANY)
file(REMOVE_RECURSE ${NAME})
