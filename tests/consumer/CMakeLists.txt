# A project of its own that uses bagwood, as installed or, with BAGWOOD_SOURCE, as a subdirectory.
cmake_minimum_required(VERSION 3.21)
project(consumer C CXX)

set(BAGWOOD_SOURCE "" CACHE PATH "A clone of bagwood; empty for the installed package")
if(BAGWOOD_SOURCE)
  add_subdirectory(${BAGWOOD_SOURCE} bagwood EXCLUDE_FROM_ALL)
else()
  find_package(bagwood 0.2 CONFIG REQUIRED)
endif()

foreach(source IN ITEMS train.cpp train_oblique.cpp score.cpp score_from_c.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  target_link_libraries(${name} PRIVATE bagwood::bagwood)
endforeach()
add_library(score_batches MODULE score_batches.c)
target_compile_options(score_batches PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(score_batches PRIVATE bagwood::bagwood)
set_target_properties(score_batches PROPERTIES PREFIX "")
set_target_properties(score_from_c score_batches PROPERTIES C_STANDARD 99)

enable_testing()
add_test(NAME train COMMAND train fruit.bagwood)
add_test(NAME score COMMAND score fruit.bagwood)
add_test(NAME score_from_c COMMAND score_from_c fruit.bagwood)
set_tests_properties(train PROPERTIES FIXTURES_SETUP model)
set_tests_properties(score score_from_c PROPERTIES FIXTURES_REQUIRED model)

get_target_property(kind bagwood::bagwood TYPE)
if(kind STREQUAL "STATIC_LIBRARY" AND CMAKE_NM)
  add_test(NAME scoring_links_no_training COMMAND ${CMAKE_NM} -C $<TARGET_FILE:score>)
  set_tests_properties(scoring_links_no_training PROPERTIES
    PASS_REGULAR_EXPRESSION "bagwood::predict"
    FAIL_REGULAR_EXPRESSION "bagwood::(train|Sampler|TreeWriter|Workset|[a-z0-9]+::make_grower)")
endif()

# A project with no C++ of its own is configured apart, since languages are enabled for a whole build.
add_test(NAME only_c COMMAND ${CMAKE_CTEST_COMMAND}
  --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/only_c only_c --build-generator ${CMAKE_GENERATOR}
  --build-noclean
  --build-options "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" "-DBAGWOOD_SOURCE=${BAGWOOD_SOURCE}"
  --test-command ${CMAKE_CROSSCOMPILING_EMULATOR} score_from_c${CMAKE_EXECUTABLE_SUFFIX}
  ${CMAKE_CURRENT_BINARY_DIR}/fruit.bagwood)
set_tests_properties(only_c PROPERTIES FIXTURES_REQUIRED model)
