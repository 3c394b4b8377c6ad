set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 3 CONFIG REQUIRED)

pybind11_add_module(_core NO_EXTRAS
  bindings/errors.cpp
  bindings/forest.cpp
  bindings/module.cpp
  bindings/sampler.cpp
  bindings/table.cpp
  bindings/training.cpp
)
target_link_libraries(_core PRIVATE bagwood::bagwood)
target_compile_options(_core PRIVATE ${BAGWOOD_WARNINGS})
install(TARGETS _core DESTINATION bagwood)
