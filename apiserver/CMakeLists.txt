skiff_library(apiserver skiff::client $<TARGET_NAME_IF_EXISTS:skiff_storage> $<TARGET_NAME_IF_EXISTS:skiff_net>
              $<TARGET_NAME_IF_EXISTS:skiff_cel>)
skiff_tests(apiserver skiff::apiserver)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/grpc/CMakeLists.txt)
  add_subdirectory(grpc)
endif()
