# Turns schemas and data files into headers under the build tree's include/.

# convc_flatbuffers(<target> <schema.fbs> <folder> [<flatc flag>...])
#
# Defines an interface library that provides <folder>/<schema>_generated.h.
function(convc_flatbuffers target schema folder)
  find_program(FLATC flatc REQUIRED)
  get_filename_component(name ${schema} NAME_WE)
  set(directory ${PROJECT_BINARY_DIR}/include/${folder})
  add_custom_command(OUTPUT ${directory}/${name}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums ${ARGN} -o ${directory} ${schema}
    DEPENDS ${schema})
  add_library(${target} INTERFACE ${directory}/${name}_generated.h)
endfunction()

# convc_embed(<output> <file>...)
#
# Writes a list of initialisers {"stem", "text"}, one for each file.
function(convc_embed output)
  set(rows "")
  foreach(file IN LISTS ARGN)
    get_filename_component(stem ${file} NAME_WE)
    file(READ ${file} text)
    string(APPEND rows "{\"${stem}\", R\"embedded(${text})embedded\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/include/${output}
    CONTENT "@rows@" @ONLY)
endfunction()
