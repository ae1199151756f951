# Two components. "runtime" needs only glibc. "dev" is for C++ projects that link the harness or the gRPC client.

# GNU C++, which other projects get by default, has a macro called `linux`. That is also a field of a container.
target_compile_options(skiff_proto INTERFACE $<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:CXX_EXTENSIONS>,OFF>>:-Ulinux>)

set(tree ${PROJECT_BINARY_DIR}/include)
get_property(libraries GLOBAL PROPERTY SKIFF_LIBRARIES)

# A project that fetches skiff builds against it in place, and installs only its own files. It sees the headers that
# an installation has, while skiff's own code sees the source.
if(NOT PROJECT_IS_TOP_LEVEL)
  execute_process(COMMAND ${CMAKE_COMMAND} -DTREE=${tree} -P ${CMAKE_CURRENT_LIST_DIR}/Headers.cmake COMMAND_ERROR_IS_FATAL ANY)
  foreach(library IN LISTS libraries)
    target_include_directories(${library} BEFORE INTERFACE ${tree})
  endforeach()
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
install(TARGETS skiff kubectl-lite)
if(TARGET skiff-lab)
  install(TARGETS skiff-lab OPTIONAL)
endif()
set(SKIFF_BUNDLE_FROM "" CACHE PATH "The conda environment whose shared libraries are installed with the programs")
if(SKIFF_BUNDLE_FROM)
  install(CODE "execute_process(COMMAND \"${CMAKE_CURRENT_LIST_DIR}/bundle\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}\"
                                        \"${SKIFF_BUNDLE_FROM}\" COMMAND_ERROR_IS_FATAL ANY)")
endif()
install(DIRECTORY ${PROJECT_SOURCE_DIR}/proto DESTINATION ${CMAKE_INSTALL_DATADIR}/skiff FILES_MATCHING PATTERN *.proto)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples TYPE DOC USE_SOURCE_PERMISSIONS
        PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md TYPE DOC OPTIONAL)

# skiff_completions(SHELL FOLDER NAME) installs both programs' scripts. NAME has PROGRAM where a program's name goes.
function(skiff_completions shell folder name)
  set(printed ${CMAKE_CURRENT_BINARY_DIR}/kubectl-lite.${shell})
  add_custom_command(OUTPUT ${printed} COMMAND kubectl-lite completion ${shell} > ${printed} DEPENDS kubectl-lite)
  add_custom_target(skiff_${shell}_completion ALL DEPENDS ${printed})
  foreach(script ${printed} completions/skiff.${shell})
    cmake_path(GET script STEM program)
    string(REPLACE PROGRAM ${program} installed ${name})
    install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${installed})
  endforeach()
endfunction()
skiff_completions(bash bash-completion/completions PROGRAM)
skiff_completions(zsh zsh/vendor-completions _PROGRAM)
skiff_completions(fish fish/vendor_completions.d PROGRAM.fish)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME dev)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/skiff)
foreach(library IN LISTS libraries)
  get_target_property(source ${library} SOURCE_DIR)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  if(NOT folder MATCHES "^(kubectl-lite|e2e/lab|e2e/bench)")
    install(TARGETS ${library} EXPORT skiff ARCHIVE DESTINATION ${CMAKE_INSTALL_LIBDIR}/skiff)
  endif()
endforeach()
install(CODE "execute_process(COMMAND \"${CMAKE_COMMAND}\" \"-DTREE=${tree}\" -P \"${CMAKE_CURRENT_LIST_DIR}/Headers.cmake\"
                              COMMAND_ERROR_IS_FATAL ANY)")
install(DIRECTORY ${tree}/ ${PROJECT_BINARY_DIR}/generated/proto DESTINATION ${headers} FILES_MATCHING PATTERN *.h)

set(config ${CMAKE_INSTALL_LIBDIR}/cmake/skiff)
write_basic_package_version_file(skiff-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT skiff NAMESPACE skiff:: DESTINATION ${config} FILE skiff-targets.cmake)
install(FILES skiff-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/skiff-config-version.cmake
              ${PROJECT_SOURCE_DIR}/cmake/Dependencies.cmake ${PROJECT_SOURCE_DIR}/cmake/Linking.cmake DESTINATION ${config})

include(Packages.cmake)

if(SKIFF_TESTS)
  add_test(NAME released COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-released ${PROJECT_BINARY_DIR})
  set_tests_properties(released PROPERTIES TIMEOUT 1800)
endif()
