skiff_tests(e2e skiff::harness skiff::kubectl_lite)

# Some tests run the real programs, which they find in ../bin.
add_dependencies(e2e_test skiff)

# The manual's example of the harness is compiled and run as it stands.
set(page ${PROJECT_SOURCE_DIR}/docs/testing.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} manual)
string(REGEX MATCH "```cpp\n([^`]+)```" block "${manual}")
file(CONFIGURE OUTPUT manual_example.cc CONTENT "${CMAKE_MATCH_1}" @ONLY)
target_sources(e2e_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual_example.cc)
