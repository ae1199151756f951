add_subdirectory(harness)

if(SKIFF_TESTS)
  foreach(folder lab bench tests crash)
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
      add_subdirectory(${folder})
    endif()
  endforeach()
endif()
