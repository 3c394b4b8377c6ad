include(GNUInstallDirs)
find_package(Threads REQUIRED)

# These are compiled once per instruction set: see src/base/kernel.hpp.
set(kernels
  src/explain/shap_walk.cpp
  src/grow/grower.cpp
  src/score/convert.cpp
  src/score/leaf_rows.cpp
  src/score/walk.cpp
  src/split/find_entropy.cpp
  src/split/find_gini.cpp
  src/split/find_regression.cpp
  src/split/small_node_search.cpp
)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(bagwood ${sources})
add_library(bagwood::bagwood ALIAS bagwood)
set(targets bagwood)

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" BAGWOOD_IS_X86_64)
if(BAGWOOD_IS_X86_64)
  add_library(bagwood_avx2 OBJECT ${kernels})
  target_compile_definitions(bagwood_avx2 PRIVATE BAGWOOD_COMPILE_AVX2)
  target_compile_definitions(bagwood PRIVATE BAGWOOD_HAS_AVX2)
  target_sources(bagwood PRIVATE $<TARGET_OBJECTS:bagwood_avx2>)
  list(APPEND targets bagwood_avx2)
endif()

foreach(target IN LISTS targets)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE src)
  # The same bits everywhere: no fused or reordered arithmetic, whatever the parent project asks.
  # Vectors never cross between instruction sets, so warnings about their ABI do not apply.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -Wno-psabi ${BAGWOOD_WARNINGS}
    $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition -fno-tree-slp-vectorize>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
target_link_libraries(bagwood PUBLIC Threads::Threads)
set_target_properties(bagwood PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  WINDOWS_EXPORT_ALL_SYMBOLS ON)

if(BAGWOOD_INSTALL)
  include(CMakePackageConfigHelpers)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpp)
  set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bagwood)
  # Before 1.0, a minor release may change the interface.
  write_basic_package_version_file(bagwood-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS bagwood EXPORT bagwood-targets)
  install(EXPORT bagwood-targets NAMESPACE bagwood:: DESTINATION ${config_dir})
  install(FILES bagwood-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/bagwood-config-version.cmake
    DESTINATION ${config_dir})
  install(DIRECTORY include/bagwood TYPE INCLUDE)
endif()
