include(GNUInstallDirs)
find_package(Threads REQUIRED)

# These are compiled once per instruction set: see src/base/kernel.hpp.
set(kernels
  src/explain/background_walk.cpp
  src/explain/shap_walk.cpp
  src/grow/grower.cpp
  src/kinds/leaf_matrix_search.cpp
  src/score/convert.cpp
  src/score/leaf_rows.cpp
  src/score/walk.cpp
  src/split/find_entropy.cpp
  src/split/find_gini.cpp
  src/split/find_regression.cpp
  src/split/lane_keys.cpp
  src/split/lane_search.cpp
  src/split/many_class_search.cpp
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
  if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # On Windows, GCC spills 32-byte vectors with aligned moves to a stack that it aligns only to
    # 16 bytes. The assembler of binutils 2.38 and later can turn them into unaligned moves.
    target_compile_options(bagwood_avx2 PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
endif()

foreach(target IN LISTS targets)
  target_compile_features(${target} PRIVATE cxx_std_17)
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
# Parsing these is much of the time that a small file takes to compile.
target_precompile_headers(bagwood PRIVATE
  <algorithm> <atomic> <cmath> <functional> <map> <memory> <optional> <sstream> <string> <vector>)
target_link_libraries(bagwood PUBLIC Threads::Threads)
set_target_properties(bagwood PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# A project that enables only C knows no C++ standard, and its linker adds no C++ runtime.
target_compile_features(bagwood INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
get_target_property(kind bagwood TYPE)
if(kind STREQUAL "STATIC_LIBRARY")
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|c\\+\\+abi|m|pthread)$")
  list(REMOVE_DUPLICATES runtime)
  foreach(library IN LISTS runtime)
    target_link_libraries(bagwood INTERFACE $<$<LINK_LANGUAGE:C>:${library}>)
  endforeach()
endif()

# For other compilers and languages on Windows: a DLL that exports only the functions of bagwood.h,
# and needs no DLL of MinGW's.
set(installed bagwood)
if(WIN32 AND kind STREQUAL "STATIC_LIBRARY" AND NOT SKBUILD)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/bagwood/bagwood.h)
  file(READ include/bagwood/bagwood.h header)
  string(REGEX MATCHALL "bagwood_[a-z0-9_]+\\(" functions "${header}")
  list(REMOVE_DUPLICATES functions)
  string(REPLACE "(" "\n" exports ${functions})
  file(CONFIGURE OUTPUT bagwood_c.def CONTENT "LIBRARY bagwood_c.dll\nEXPORTS\n${exports}")
  add_library(bagwood_c SHARED ${CMAKE_CURRENT_BINARY_DIR}/bagwood_c.def)
  add_library(bagwood::c ALIAS bagwood_c)
  target_link_libraries(bagwood_c PRIVATE bagwood)
  target_link_options(bagwood_c PRIVATE -static)
  target_include_directories(bagwood_c INTERFACE
    $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(bagwood_c PROPERTIES
    LINKER_LANGUAGE CXX EXPORT_NAME c PREFIX "" IMPORT_PREFIX "" IMPORT_SUFFIX .lib)
  list(APPEND installed bagwood_c)
endif()

if(BAGWOOD_INSTALL)
  include(CMakePackageConfigHelpers)
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cpp)
  set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/bagwood)
  # A project that asks for an earlier release still compiles. SOVERSION guards the binary interface.
  write_basic_package_version_file(bagwood-config-version.cmake COMPATIBILITY SameMajorVersion)
  install(TARGETS ${installed} EXPORT bagwood-targets)
  install(EXPORT bagwood-targets NAMESPACE bagwood:: DESTINATION ${config_dir})
  install(FILES bagwood-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/bagwood-config-version.cmake
    DESTINATION ${config_dir})
  install(DIRECTORY include/bagwood TYPE INCLUDE)
endif()
