cmake_minimum_required(VERSION 3.20)
project(bagwood VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the C++ tests, which need GoogleTest" OFF)
option(BAGWOOD_WERROR "Treat warnings as errors" OFF)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(BAGWOOD_WARNINGS -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${BAGWOOD_WERROR}>:-Werror>)

add_subdirectory(cpp)
if(SKBUILD)
  add_subdirectory(python)
endif()
if(BUILD_TESTING AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
