# skiff_embed(TARGET FUNCTION pattern...) compiles files into TARGET, and defines the C++ FUNCTION that lists them.
# See embedded.h. The build runs this same file as a script to write the code.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(skiff_embed target function)
    file(GLOB files CONFIGURE_DEPENDS ${ARGN})
    string(MAKE_C_IDENTIFIER ${function} stem)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cc)
    add_custom_command(OUTPUT ${output} DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM
                       COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} "-DFILES=${files}" -DOUTPUT=${output}
                               -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
    target_sources(${target} PRIVATE ${output})
    set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endfunction()
  return()
endif()

set(entries "")
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  file(SIZE ${path} size)
  file(READ ${path} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()

string(REGEX MATCH "^(.*)::(.*)$" whole ${FUNCTION})
file(WRITE ${OUTPUT} "#include \"lessons/embedded.h\"
namespace ${CMAKE_MATCH_1} {
std::span<const skiff::lessons::EmbeddedFile> ${CMAKE_MATCH_2}() {
  static constexpr skiff::lessons::EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}
}
")
