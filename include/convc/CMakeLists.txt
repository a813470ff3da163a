function(convc_dialect name)
  string(TOLOWER ${name} dialect)
  convc_tablegen(Dialect/${name}/IR/${name}Ops.td
    "${name}Dialect.h.inc=-gen-dialect-decls -dialect=${dialect}"
    "${name}Dialect.cpp.inc=-gen-dialect-defs -dialect=${dialect}"
    ${name}Ops.h.inc=-gen-op-decls
    ${name}Ops.cpp.inc=-gen-op-defs
    ${ARGN})
endfunction()

function(convc_passes folder name)
  convc_tablegen(${folder}/Passes.td
    "Passes.h.inc=-gen-pass-decls -name ${name}")
endfunction()

convc_dialect(Graph)
convc_tablegen(Dialect/Graph/IR/GraphAttrs.td
  GraphEnums.h.inc=-gen-enum-decls
  GraphEnums.cpp.inc=-gen-enum-defs
  GraphAttrs.h.inc=-gen-attrdef-decls
  GraphAttrs.cpp.inc=-gen-attrdef-defs)
convc_tablegen(Dialect/Graph/IR/GraphInterfaces.td
  GraphInterfaces.h.inc=-gen-op-interface-decls
  GraphInterfaces.cpp.inc=-gen-op-interface-defs)
convc_dialect(Kernel)
convc_tablegen(Dialect/Kernel/IR/KernelTypes.td
  KernelEnums.h.inc=-gen-enum-decls
  KernelEnums.cpp.inc=-gen-enum-defs
  "KernelTypes.h.inc=-gen-typedef-decls -typedefs-dialect=kernel"
  "KernelTypes.cpp.inc=-gen-typedef-defs -typedefs-dialect=kernel")
convc_dialect(Plan)

convc_passes(Dialect/Graph/Transforms Graph)
convc_passes(Dialect/Plan/Transforms Plan)
convc_passes(Tuning Tuning)
convc_passes(Codegen Codegen)
