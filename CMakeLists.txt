cmake_minimum_required(VERSION 3.21)
project(bagwood VERSION 0.3.0 LANGUAGES CXX)

if(MSVC OR CMAKE_CXX_SIMULATE_ID STREQUAL "MSVC")
  message(FATAL_ERROR
    "bagwood's kernels use the vector extensions of GCC and Clang, so it cannot be built with the "
    "MSVC toolchain. Build and install it with MinGW-w64:\n"
    "  cmake -B build -G Ninja -DCMAKE_CXX_COMPILER=g++\n"
    "That also makes bagwood_c.dll, whose C interface an MSVC project can link as bagwood::c. "
    "For pip, set the environment variables CXX=g++ and CMAKE_GENERATOR=Ninja.")
endif()

option(BAGWOOD_INSTALL "Install the C++ library" ${PROJECT_IS_TOP_LEVEL})
option(BAGWOOD_WERROR "Treat warnings as errors" OFF)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the C++ tests, which need GoogleTest" OFF)
  option(BUILD_SHARED_LIBS "Build a shared library" OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

set(BAGWOOD_WARNINGS -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${BAGWOOD_WERROR}>:-Werror>)

add_subdirectory(cpp)
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(python)
endif()
if(BUILD_TESTING AND PROJECT_IS_TOP_LEVEL)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
