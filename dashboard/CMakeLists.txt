# Named one by one, since a recursive search would wander through node_modules.
skiff_add_library(dashboard skiff::lessons skiff::grpc_client skiff::net)
skiff_compile(skiff_dashboard endpoints.cc guard.cc server.cc)
skiff_embed(skiff_dashboard skiff::dashboard::PageFiles page/* lab.json)

if(SKIFF_TESTS)
  add_test(NAME dashboard COMMAND npm test WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(dashboard PROPERTIES TIMEOUT 600 ENVIRONMENT SKIFF_BIN=${PROJECT_BINARY_DIR}/bin)
endif()
