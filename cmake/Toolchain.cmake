# The language, the optimizer, and the quicker tools where they are installed.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

  find_program(SKIFF_CCACHE ccache)
  if(SKIFF_CCACHE)
    # Relative paths let a second checkout reuse the first one's objects. Precompiled headers need the sloppiness.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${SKIFF_CCACHE})
    add_compile_options("$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
  find_program(SKIFF_MOLD mold)
  if(SKIFF_MOLD)
    add_link_options(-fuse-ld=mold)
  endif()

  # Start-up time and idle memory grow with what is mapped and relocated.
  add_compile_options(-ffunction-sections -fdata-sections)
  add_link_options(-no-pie LINKER:--gc-sections LINKER:--as-needed)
  if(SKIFF_STATIC AND NOT SKIFF_SANITIZE)
    add_link_options(-static-libstdc++ -static-libgcc)
  endif()
endif()

# For skiff's own code, and not for generated code.
set(SKIFF_COMPILE_OPTIONS -Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these falsely inside std::string and std::optional once they are inlined.
  list(APPEND SKIFF_COMPILE_OPTIONS -Wno-restrict -Wno-maybe-uninitialized)
  # This one takes a source file for a header once a unity build has included it.
  list(APPEND SKIFF_COMPILE_OPTIONS -Wno-subobject-linkage)
  list(APPEND SKIFF_COMPILE_OPTIONS -UFMT_HEADER_ONLY)  # See base/fmt.cc.
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # What overrides in one version of a library does not in another.
  list(APPEND SKIFF_COMPILE_OPTIONS -Wno-inconsistent-missing-override)
endif()
if(SKIFF_WERROR)
  list(APPEND SKIFF_COMPILE_OPTIONS -Werror)
endif()
if(SKIFF_SANITIZE OR NOT SKIFF_OPTIMIZE)
  list(APPEND SKIFF_COMPILE_OPTIONS -O0)
endif()
if(SKIFF_SANITIZE)
  list(APPEND SKIFF_COMPILE_OPTIONS -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
