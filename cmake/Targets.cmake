# Every folder is described by these functions, which find its files by name:
#   *_test.cc and testing/   its tests      *_fuzz.cc   fuzz targets      main.cc   its program      other *.cc   its library

# The files below this folder that match a pattern, less those of a subfolder with a CMakeLists.txt of its own.
function(skiff_glob out pattern)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
  file(GLOB_RECURSE nested RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CMakeLists.txt)
  list(REMOVE_ITEM nested CMakeLists.txt)
  foreach(list_file IN LISTS nested)
    cmake_path(GET list_file PARENT_PATH folder)
    list(FILTER found EXCLUDE REGEX "^${folder}/")
  endforeach()
  set(${out} ${found} PARENT_SCOPE)
endfunction()

function(skiff_compile target)
  target_sources(${target} PRIVATE ${ARGN})
  target_compile_options(${target} PRIVATE ${SKIFF_COMPILE_OPTIONS})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SKIFF_UNITY} UNITY_BUILD_MODE GROUP)
  # Each unit optimizes its own copy of the templates that all use, so fewer units take less time.
  if(SKIFF_OPTIMIZE AND NOT SKIFF_SANITIZE)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 48)
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Other people's headers take most of a file's compile time, so one target precompiles them for all others of its sort.
function(skiff_precompiled_headers name)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_compile_options(${name} PRIVATE ${SKIFF_COMPILE_OPTIONS})
  target_link_libraries(${name} PRIVATE skiff_deps::fmt skiff_deps::boost skiff_deps::protobuf)
  target_precompile_headers(${name} PRIVATE <algorithm> <chrono> <condition_variable> <deque> <filesystem> <functional>
    <span> <thread> <boost/json/value.hpp> <fmt/ranges.h> <google/protobuf/descriptor.pb.h>
    <google/protobuf/map_entry.h> $<$<VERSION_LESS:${SKIFF_PC_protobuf_VERSION},22>:<google/protobuf/map_field_inl.h$<ANGLE-R>> ${ARGN})
endfunction()

skiff_precompiled_headers(skiff_source_headers)
if(SKIFF_TESTS)
  skiff_precompiled_headers(skiff_test_headers <gmock/gmock.h>)
  target_compile_options(skiff_test_headers PRIVATE -O0)
  target_link_libraries(skiff_test_headers PRIVATE GTest::gmock)
endif()

function(skiff_add_library name)
  add_library(skiff_${name} STATIC)
  add_library(skiff::${name} ALIAS skiff_${name})
  set_target_properties(skiff_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY SKIFF_LIBRARIES skiff_${name})
  target_compile_features(skiff_${name} PUBLIC cxx_std_20)
  target_include_directories(skiff_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                             $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated> $<INSTALL_INTERFACE:include/skiff>)
  target_link_libraries(skiff_${name} PUBLIC ${ARGN})
endfunction()

# skiff_library(NAME dependency...) makes skiff::NAME.
function(skiff_library name)
  skiff_glob(sources *.cc)
  list(FILTER sources EXCLUDE REGEX "_test\\.cc$|_fuzz\\.cc$|(^|/)main\\.cc$|(^|/)testing/")
  skiff_add_library(${name} ${ARGN})
  skiff_compile(skiff_${name} ${sources})
  target_precompile_headers(skiff_${name} REUSE_FROM skiff_source_headers)
endfunction()

# skiff_program(NAME dependency...) makes bin/NAME from main.cc.
function(skiff_program name)
  add_executable(${name})
  skiff_glob(main main.cc)
  skiff_compile(${name} ${main})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()

# skiff_tests(NAME dependency...) makes tests/NAME_test, and has CTest run it.
function(skiff_tests name)
  skiff_glob(sources *.cc)
  list(FILTER sources INCLUDE REGEX "_test\\.cc$|(^|/)testing/")
  if(NOT SKIFF_TESTS OR NOT sources)
    return()
  endif()
  add_executable(${name}_test)
  skiff_compile(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests UNITY_BUILD_MODE BATCH
                        UNITY_BUILD_BATCH_SIZE 16)
  # Tests spend their time in the libraries, so optimizing them would only slow the build.
  target_compile_options(${name}_test PRIVATE -O0)
  target_precompile_headers(${name}_test REUSE_FROM skiff_test_headers)
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 LABELS gtest)
endfunction()

# skiff_generate(TARGET [GRPC]) adds to TARGET the code generated from this folder's .proto files.
function(skiff_generate target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GRPC" "" "")
  find_program(SKIFF_PROTOC protoc REQUIRED)
  find_program(SKIFF_GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  set(optimized $<AND:$<CONFIG:Release>,$<BOOL:${SKIFF_OPTIMIZE}>>)
  skiff_glob(protos *.proto)
  foreach(proto IN LISTS protos)
    string(REGEX REPLACE "\\.proto$" "" stem ${generated}/${folder}/${proto})
    set(outputs ${stem}.pb.cc ${stem}.pb.h)
    set(flags --cpp_out=${generated})
    if(arg_GRPC)
      list(APPEND outputs ${stem}.grpc.pb.cc ${stem}.grpc.pb.h)
      list(APPEND flags --grpc_out=${generated} --plugin=protoc-gen-grpc=${SKIFF_GRPC_PLUGIN})
    endif()
    add_custom_command(OUTPUT ${outputs} DEPENDS ${proto} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       COMMAND ${SKIFF_PROTOC} -I. ${flags} ${folder}/${proto} VERBATIM)
    target_sources(${target} PRIVATE ${outputs})
    if(arg_GRPC)  # Beside skiff's own code, whose flags it does not share.
      set_source_files_properties(${outputs} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
                                  COMPILE_OPTIONS "-w;$<${optimized}:-O1>")
    elseif(proto MATCHES "/(scalars|meta|pod|container|deployment)\\.proto$")
      # -O2 is worth its build time only for the messages that every rollout parses. g++ 12 crashes at -O2 on
      # headers that it precompiled at -O1.
      set_source_files_properties(${stem}.pb.cc PROPERTIES COMPILE_OPTIONS $<${optimized}:-O2> SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
  if(arg_GRPC)
    return()
  endif()

  target_compile_options(${target} PRIVATE -w $<${optimized}:-O1>)
  # Generated files reuse a few static names, to which each file of a unit adds its own id.
  set(renames "#define SKIFF_PASTE(a, b) a##b\n#define SKIFF_JOIN(a, b) SKIFF_PASTE(a, b)")
  foreach(name schemas file_default_instances file_message_globals file_reflection_data _static_init2_)
    string(APPEND renames "\n#define ${name} SKIFF_JOIN(${name}_, SKIFF_FILE_ID)")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${SKIFF_UNITY} UNITY_BUILD_BATCH_SIZE 16
                        UNITY_BUILD_UNIQUE_ID SKIFF_FILE_ID UNITY_BUILD_CODE_BEFORE_INCLUDE "${renames}")
endfunction()
