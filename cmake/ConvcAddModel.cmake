# convc_add_model(<name> <model> [TARGET <name|file.json>] [TUNING_DB <file>]
#                 [OPTIONS <flag>...] [DEPENDS <file>...])
#
# Compiles <model> at build time, and defines the static library <name>. Its
# header <name>.h declares the plan as <name>_plan and <name>_plan_size.
#
# TARGET defaults to generic, since the machine that builds is seldom the one
# that runs. CONVC_EXECUTABLE names the compiler to use.
function(convc_add_model name model)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" "TARGET;TUNING_DB" "OPTIONS;DEPENDS")
  if(DEFINED ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "convc_add_model: unexpected '${ARG_UNPARSED_ARGUMENTS}'; "
      "the compiler's flags go after OPTIONS")
  endif()
  if(NOT name MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
    message(FATAL_ERROR "convc_add_model: '${name}' must be a C identifier")
  endif()
  _convc_find_compiler(compiler)

  set(flags ${ARG_OPTIONS})
  set(sources ${model} ${ARG_DEPENDS})
  if(NOT ARG_TARGET)
    set(ARG_TARGET generic)
  elseif(ARG_TARGET MATCHES "\\.json$")
    list(APPEND sources ${ARG_TARGET})
  endif()
  if(ARG_TUNING_DB)
    list(APPEND flags --tuning-db ${ARG_TUNING_DB})
    list(APPEND sources ${ARG_TUNING_DB})
  endif()

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_model)
  set(plan ${folder}/${name}.plan)
  add_custom_command(OUTPUT ${plan}
    COMMAND ${compiler} compile ${model} -o ${plan} --target ${ARG_TARGET} ${flags}
    DEPENDS ${compiler} ${sources}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Compiling ${model} for ${ARG_TARGET}"
    VERBATIM)

  set(source ${folder}/${name}.cpp)
  if(CMAKE_C_COMPILER_LOADED)
    set(source ${folder}/${name}.c)
  endif()
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Model.h.in ${folder}/${name}.h @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Model.c.in ${source} @ONLY)
  add_library(${name} STATIC ${source} ${plan})
  target_include_directories(${name} PUBLIC ${folder})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${plan})
  # Link-time optimisation would read the plan at a moment that no rule orders.
  target_compile_options(${name} PRIVATE -fno-lto)
  # A compiler cache sees the source but not the plan, and would reuse an old one.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
    C_COMPILER_LAUNCHER "" CXX_COMPILER_LAUNCHER "")
endfunction()

# Sets `result` to a convc that runs on the machine that builds.
function(_convc_find_compiler result)
  if(TARGET convc::convc AND NOT CMAKE_CROSSCOMPILING AND NOT CONVC_EXECUTABLE)
    set(${result} $<TARGET_FILE:convc::convc> PARENT_SCOPE)
    return()
  endif()
  # CMAKE_PREFIX_PATH may hold programs for the other machine.
  find_program(CONVC_EXECUTABLE convc NO_CMAKE_FIND_ROOT_PATH NO_CMAKE_PATH
    DOC "A convc that runs on this machine")
  if(NOT CONVC_EXECUTABLE)
    message(FATAL_ERROR "convc_add_model needs a convc that runs on this "
      "machine: put one on the PATH, or set CONVC_EXECUTABLE")
  endif()
  set(${result} ${CONVC_EXECUTABLE} PARENT_SCOPE)
endfunction()
