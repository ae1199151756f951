cmake_minimum_required(VERSION 3.25)
project(website_operator LANGUAGES CXX)

set(SKIFF_GIT_URL "" CACHE STRING "Where to fetch skiff from, in place of an installed one")
set(SKIFF_GIT_TAG main CACHE STRING "Which commit to fetch")
if(SKIFF_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(skiff GIT_REPOSITORY ${SKIFF_GIT_URL} GIT_TAG ${SKIFF_GIT_TAG})
  FetchContent_MakeAvailable(skiff)
else()
  find_package(skiff REQUIRED)
endif()
find_package(GTest REQUIRED)

add_library(website OBJECT website.cc)
target_link_libraries(website PUBLIC skiff::grpc_client)

add_executable(website-operator main.cc)
target_link_libraries(website-operator PRIVATE website)

add_executable(website_test website_test.cc)
target_link_libraries(website_test PRIVATE website skiff::harness GTest::gtest_main)

enable_testing()
add_test(NAME website COMMAND website_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
