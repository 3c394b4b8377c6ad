find_package(Threads REQUIRED)

# These are compiled once per instruction set: see src/base/kernel.hpp.
set(kernels
  src/grow/grower.cpp
  src/score/walk.cpp
  src/split/find_entropy.cpp
  src/split/find_gini.cpp
  src/split/find_regression.cpp
  src/split/screen.cpp
)

add_library(bagwood
  ${kernels}
  src/base/parallel.cpp
  src/base/system.cpp
  src/data/encode.cpp
  src/data/table.cpp
  src/data/training_set.cpp
  src/explain/decision_paths.cpp
  src/explain/importances.cpp
  src/explain/inspect.cpp
  src/grow/summary.cpp
  src/io/checksum.cpp
  src/io/format.cpp
  src/model/forest.cpp
  src/model/impurity.cpp
  src/model/prune.cpp
  src/model/tree_writer.cpp
  src/model/unfold.cpp
  src/sampling/amount.cpp
  src/sampling/sampler.cpp
  src/sampling/urn.cpp
  src/score/batch.cpp
  src/score/crown.cpp
  src/score/stage.cpp
  src/split/workset.cpp
  src/train/options.cpp
  src/train/out_of_bag.cpp
  src/train/train.cpp
)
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
    PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
    PRIVATE src)
  # The same bits everywhere: no fused or reordered arithmetic, whatever the parent project asks.
  # Vectors never cross between instruction sets, so warnings about their ABI do not apply.
  target_compile_options(${target} PRIVATE
    -fno-fast-math -ffp-contract=off -fno-math-errno -Wno-psabi ${BAGWOOD_WARNINGS}
    $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition -fno-tree-slp-vectorize>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
endforeach()
target_link_libraries(bagwood PUBLIC Threads::Threads)
