skiff_add_library(proto skiff_deps::protobuf)
skiff_generate(skiff_proto)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/rpc/CMakeLists.txt)
  add_subdirectory(rpc)
endif()
