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

convc_tablegen(Target/TargetAttr.td
  TargetDialect.h.inc=-gen-dialect-decls
  TargetDialect.cpp.inc=-gen-dialect-defs
  TargetAttr.h.inc=-gen-attrdef-decls
  TargetAttr.cpp.inc=-gen-attrdef-defs)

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

convc_tablegen(Schedules/Schedule.td
  "ScheduleDialect.h.inc=-gen-dialect-decls -dialect=schedule"
  "ScheduleDialect.cpp.inc=-gen-dialect-defs -dialect=schedule"
  ScheduleInterface.h.inc=-gen-attr-interface-decls
  ScheduleInterface.cpp.inc=-gen-attr-interface-defs)

convc_passes(Dialect/Graph/Transforms Graph)
convc_passes(Dialect/Plan/Transforms Plan)
convc_passes(Fusion Fusion)
convc_passes(Precision Precision)
convc_passes(Schedules Schedule)
convc_passes(Select Select)
