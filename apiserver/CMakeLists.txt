skiff_library(apiserver skiff::client skiff::storage skiff::net skiff::cel)
skiff_tests(apiserver skiff::apiserver)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/grpc/CMakeLists.txt)
  add_subdirectory(grpc)
endif()
