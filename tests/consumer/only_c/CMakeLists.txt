# A project that enables no C++. On Windows it links the DLL, as one built by MSVC would.
cmake_minimum_required(VERSION 3.21)
project(only_c C)

set(BAGWOOD_SOURCE "" CACHE PATH "A clone of bagwood; empty for the installed package")
if(BAGWOOD_SOURCE)
  add_subdirectory(${BAGWOOD_SOURCE} bagwood EXCLUDE_FROM_ALL)
else()
  find_package(bagwood CONFIG REQUIRED)
endif()

add_executable(score_from_c ../score_from_c.c)
target_link_libraries(score_from_c PRIVATE $<IF:$<BOOL:${WIN32}>,bagwood::c,bagwood::bagwood>)
