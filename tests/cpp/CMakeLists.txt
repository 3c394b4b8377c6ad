find_package(GTest)
if(NOT GTest_FOUND)
  include(FetchContent)
  set(INSTALL_GTEST OFF CACHE BOOL "")
  set(BUILD_GMOCK OFF CACHE BOOL "")
  FetchContent_Declare(googletest GIT_REPOSITORY https://github.com/google/googletest GIT_TAG v1.14.0)
  FetchContent_MakeAvailable(googletest)
endif()

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
add_executable(bagwood_tests ${tests})
target_include_directories(bagwood_tests PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
target_compile_options(bagwood_tests PRIVATE -ffp-contract=off -Wno-psabi ${BAGWOOD_WARNINGS})
target_precompile_headers(bagwood_tests PRIVATE <gtest/gtest.h>)
target_link_libraries(bagwood_tests PRIVATE bagwood::bagwood GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(bagwood_tests DISCOVERY_MODE PRE_TEST)

foreach(benchmark calls one_row)
  add_executable(${benchmark} ${PROJECT_SOURCE_DIR}/bench/${benchmark}.cpp)
  target_compile_options(${benchmark} PRIVATE ${BAGWOOD_WARNINGS})
  target_link_libraries(${benchmark} PRIVATE bagwood::bagwood)
endforeach()

if(BAGWOOD_FUZZ)
  # Only the code that a model's bytes reach reports its coverage.
  file(GLOB reached ${PROJECT_SOURCE_DIR}/cpp/src/io/*.cpp ${PROJECT_SOURCE_DIR}/cpp/src/model/*.cpp
    ${PROJECT_SOURCE_DIR}/cpp/src/score/*.cpp ${PROJECT_SOURCE_DIR}/cpp/src/explain/*.cpp
    ${PROJECT_SOURCE_DIR}/cpp/src/compress/*.cpp ${PROJECT_SOURCE_DIR}/cpp/src/kinds/*.cpp
    ${PROJECT_SOURCE_DIR}/cpp/src/schema/*.cpp)
  list(FILTER reached EXCLUDE REGEX checksum)
  set_source_files_properties(${reached} TARGET_DIRECTORY bagwood
    PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link SKIP_PRECOMPILE_HEADERS ON)
  add_executable(bagwood_fuzzer fuzz.cpp)
  target_include_directories(bagwood_fuzzer PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_options(bagwood_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(bagwood_fuzzer PRIVATE bagwood::bagwood)
endif()
