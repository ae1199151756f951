# Finds other people's libraries, and links all of them statically if all have archives: the programs then start sooner,
# and run where none is installed. A mixture would give a program two copies of what the libraries share.

include_guard(GLOBAL)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED GLOBAL)

# skiff_dependency(NAME ...) makes skiff_deps::NAME.
#   MODULES            what pkg-config calls it
#   FOLDER, INCLUDES   where its libraries and its headers are, if it has no module
#   ARCHIVES           its static libraries, if pkg-config cannot list them
#   NEEDS              the earlier dependencies whose libraries it uses
#   DEFINES            macros for the code that includes it
function(skiff_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "MODULES;INCLUDES;ARCHIVES;NEEDS;DEFINES")
  if(arg_MODULES)
    list(GET arg_MODULES 0 module)
    pkg_get_variable(arg_FOLDER ${module} libdir)
    pkg_get_variable(arg_INCLUDES ${module} includedir)
    if(NOT arg_ARCHIVES)
      pkg_check_modules(SKIFF_PC_${name} QUIET REQUIRED ${arg_MODULES})
      set(arg_ARCHIVES ${SKIFF_PC_${name}_STATIC_LIBRARIES})
    endif()
  endif()
  add_library(skiff_deps::${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(skiff_deps::${name} PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${arg_INCLUDES}" INTERFACE_COMPILE_DEFINITIONS "${arg_DEFINES}"
    SKIFF_MODULES "${arg_MODULES}" SKIFF_FOLDER "${arg_FOLDER}" SKIFF_ARCHIVES "${arg_ARCHIVES}" SKIFF_NEEDS "${arg_NEEDS}")
  set_property(GLOBAL APPEND PROPERTY SKIFF_DEPENDENCIES ${name})
endfunction()

# Sets OUT to a dependency's files of one sort, STATIC or SHARED, and adds those that are not there to `missing`.
function(skiff_find_libraries out name sort)
  foreach(property MODULES FOLDER ARCHIVES)
    get_property(${property} TARGET skiff_deps::${name} PROPERTY SKIFF_${property})
  endforeach()
  set(libraries ${ARCHIVES})
  if(sort STREQUAL "STATIC")
    set(CMAKE_FIND_LIBRARY_SUFFIXES ${CMAKE_STATIC_LIBRARY_SUFFIX})
  elseif(MODULES)
    pkg_check_modules(SKIFF_PC_${name} QUIET REQUIRED ${MODULES})
    set(libraries ${SKIFF_PC_${name}_LIBRARIES})
  endif()
  list(TRANSFORM libraries REPLACE "^:lib(.*)\\.a$" "\\1")
  list(REMOVE_DUPLICATES libraries)
  set(files "")
  foreach(library IN LISTS libraries)
    set(skiff_file ${library})
    if(NOT library MATCHES "^(atomic|dl|m|pthread|resolv|rt)$")  # The system's own are left to the linker.
      unset(skiff_file)
      find_library(skiff_file ${library} HINTS ${FOLDER} NO_CACHE)
    endif()
    if(skiff_file)
      list(APPEND files ${skiff_file})
    else()
      list(APPEND missing lib${library})
    endif()
  endforeach()
  set(${out} ${files} PARENT_SCOPE)
  set(missing ${missing} PARENT_SCOPE)
endfunction()

# Chooses between archives and shared libraries, once every dependency is known. Sets SKIFF_STATIC.
function(skiff_link_dependencies)
  get_property(names GLOBAL PROPERTY SKIFF_DEPENDENCIES)
  set(missing "")
  foreach(name IN LISTS names)
    skiff_find_libraries(${name}_files ${name} STATIC)
  endforeach()
  set(SKIFF_STATIC ON CACHE INTERNAL "")
  if(missing)
    list(GET missing 0 example)
    message(STATUS "skiff links shared libraries, since ${example} has no archive")
    set(SKIFF_STATIC OFF CACHE INTERNAL "")
  endif()

  set(missing "")
  foreach(name IN LISTS names)
    get_property(needs TARGET skiff_deps::${name} PROPERTY SKIFF_NEEDS)
    if(NOT SKIFF_STATIC)
      skiff_find_libraries(${name}_files ${name} SHARED)
    endif()
    foreach(need IN LISTS needs)
      list(APPEND ${name}_files ${${need}_files})
    endforeach()
    list(REMOVE_DUPLICATES ${name}_files)
    set(files ${${name}_files})
    if(SKIFF_STATIC AND files)
      list(JOIN files "," group)  # In which the order of archives does not matter.
      set(files "$<LINK_GROUP:RESCAN,${group}>")
    endif()
    target_link_libraries(skiff_deps::${name} INTERFACE ${files} Threads::Threads)
  endforeach()
  if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR "skiff needs these, which are not installed: ${missing}")
  endif()
endfunction()
