add_subdirectory(harness)

if(SKIFF_TESTS)
  foreach(folder lab bench tests crash containers)
    add_subdirectory(${folder})
  endforeach()
endif()
