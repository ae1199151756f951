skiff_library(client skiff::api skiff::net)
skiff_tests(client skiff::client)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/grpc/CMakeLists.txt)
  add_subdirectory(grpc)
endif()
