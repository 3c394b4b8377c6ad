set(PYBIND11_FINDPYTHON ON)
find_package(pybind11 3.1 CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS bindings/*.cpp)
pybind11_add_module(_core NO_EXTRAS ${sources})
target_link_libraries(_core PRIVATE bagwood::bagwood)
target_compile_definitions(_core PRIVATE BAGWOOD_VERSION="${PROJECT_VERSION}")
# The bindings do little work, and take long to optimise.
target_compile_options(_core PRIVATE ${BAGWOOD_WARNINGS} $<$<CONFIG:Release>:-O2>)
# Each unit compiles all of pybind11 again, so there are few.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
if(MINGW)
  target_link_options(_core PRIVATE -static)  # Python's users have none of MinGW's DLLs.
endif()
install(TARGETS _core DESTINATION bagwood COMPONENT python)
