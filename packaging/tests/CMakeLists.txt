# A project of its own, which scripts/check-released builds against an installation.
cmake_minimum_required(VERSION 3.25)
project(skiff_released LANGUAGES CXX)
find_package(skiff REQUIRED)
find_package(GTest REQUIRED)
add_compile_options(-Wno-deprecated-declarations)

# Each released header is compiled alone, with a use of all that it declared.
add_library(declarations OBJECT)
target_link_libraries(declarations PRIVATE skiff::harness)
target_compile_options(declarations PRIVATE -w)
target_precompile_headers(declarations PRIVATE probe.h <chrono> <filesystem> <boost/json/value.hpp> <fmt/format.h>
                          <google/protobuf/descriptor.pb.h> <google/protobuf/map_field_inl.h>)
file(GLOB records CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} */declarations.txt)
foreach(record IN LISTS records)
  cmake_path(GET record PARENT_PATH version)
  file(READ ${record} rest)
  while(rest MATCHES "^#include \"([^\"]+)\"[^#]*")
    set(source ${PROJECT_BINARY_DIR}/${version}/${CMAKE_MATCH_1}.cc)
    string(LENGTH "${CMAKE_MATCH_0}" length)
    file(CONFIGURE OUTPUT ${source} CONTENT "${CMAKE_MATCH_0}" @ONLY)
    string(SUBSTRING "${rest}" ${length} -1 rest)
    target_sources(declarations PRIVATE ${source})
  endwhile()
endforeach()

add_executable(adapters_test adapters_test.cc)
target_link_libraries(adapters_test PRIVATE skiff::harness GTest::gmock GTest::gtest_main)
