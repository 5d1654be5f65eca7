foreach(dialect Stablehlo Hloc)
  string(TOLOWER ${dialect} name)
  foreach(part decls:h defs:cpp)
    string(REPLACE ":" ";" part ${part})
    list(GET part 0 what)
    list(GET part 1 suffix)
    hloc_tablegen(${dialect}Dialect.${suffix}.inc ${name}/${dialect}Base.td
                  -gen-dialect-${what} -dialect=${name})
    hloc_tablegen(${dialect}Enums.${suffix}.inc ${name}/${dialect}Base.td
                  -gen-enum-${what})
    hloc_tablegen(${dialect}Attrs.${suffix}.inc ${name}/${dialect}Base.td
                  -gen-attrdef-${what} -attrdefs-dialect=${name})
    hloc_tablegen(${dialect}Types.${suffix}.inc ${name}/${dialect}Base.td
                  -gen-typedef-${what} -typedefs-dialect=${name})
    hloc_tablegen(${dialect}Ops.${suffix}.inc ${name}/${dialect}Ops.td -gen-op-${what})
  endforeach()
endforeach()
foreach(part decls:h defs:cpp)
  string(REPLACE ":" ";" part ${part})
  list(GET part 0 what)
  list(GET part 1 suffix)
  hloc_tablegen(ImportOps.${suffix}.inc stablehlo/ImportOps.td -gen-op-${what})
  hloc_tablegen(ProbeOps.${suffix}.inc hloc/ProbeOps.td -gen-op-${what})
  hloc_tablegen(ProductOps.${suffix}.inc hloc/ProductOps.td -gen-op-${what})
  hloc_tablegen(BlockOps.${suffix}.inc hloc/BlockOps.td -gen-op-${what})
  hloc_tablegen(ChloOps.${suffix}.inc chlo/Chlo.td -gen-op-${what})
  hloc_tablegen(ChloDialect.${suffix}.inc chlo/Chlo.td -gen-dialect-${what}
                -dialect=chlo)
  hloc_tablegen(ChloAttrs.${suffix}.inc chlo/Chlo.td -gen-attrdef-${what}
                -attrdefs-dialect=chlo)
endforeach()
hloc_tablegen(Interfaces.h.inc base/Interfaces.td -gen-op-interface-decls)
hloc_tablegen(Interfaces.cpp.inc base/Interfaces.td -gen-op-interface-defs)
add_custom_target(hloc_ir_generated DEPENDS ${generated})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(hloc_ir STATIC ${sources})
add_dependencies(hloc_ir hloc_ir_generated)
hloc_use_mlir(hloc_ir)
