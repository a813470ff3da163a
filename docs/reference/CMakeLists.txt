# `reference` writes these pages in the build tree, where a test compares them
# with this folder's. `update-reference` copies them here.

set(headers ${PROJECT_SOURCE_DIR}/include)
file(GLOB_RECURSE definitions CONFIGURE_DEPENDS ${headers}/*.td)
set(folders ${headers} ${MLIR_INCLUDE_DIRS})
list(TRANSFORM folders PREPEND -I)

# convc_reference(<page> <file.td> <edit> <flag>...)
#
# <edit> is a sed command for what mlir-tblgen writes.
function(convc_reference page file edit)
  add_custom_command(OUTPUT pages/${page}
    COMMAND ${CMAKE_COMMAND} -E make_directory pages
    COMMAND ${MLIR_TABLEGEN_EXE} ${ARGN} ${folders} ${file} -o ${page}
    COMMAND sed -e ${edit} ${page} > pages/${page}
    DEPENDS ${definitions} VERBATIM)
  set(pages ${pages} pages/${page} PARENT_SCOPE)
endfunction()

foreach(name Graph Kernel Plan)
  string(TOLOWER ${name} dialect)
  # Only MLIR's own site turns [TOC] into a table of contents.
  convc_reference(${dialect}.md ${headers}/convc/Dialect/${name}/IR/${name}Ops.td
    [=[/^\[TOC\]$/,+1d]=] -gen-dialect-doc -dialect=${dialect})
endforeach()

list(FILTER definitions INCLUDE REGEX "/Passes.td$")
list(TRANSFORM definitions REPLACE ".+" "include \"\\0\"\n" OUTPUT_VARIABLE lines)
string(JOIN "" lines ${lines})
file(CONFIGURE OUTPUT Passes.td CONTENT "@lines@" @ONLY)
convc_reference(passes.md ${CMAKE_CURRENT_BINARY_DIR}/Passes.td
  "1a # Passes" -gen-pass-doc)

add_custom_target(reference ALL DEPENDS ${pages})
add_custom_target(update-reference
  COMMAND ${CMAKE_COMMAND} -E copy_directory pages ${CMAKE_CURRENT_SOURCE_DIR})
add_dependencies(update-reference reference)
