# Other people's libraries, as skiff_deps::NAME. All but glibc are linked statically: the programs then start
# sooner, and run where none of these is installed. scripts/setup installs them.

include_guard(GLOBAL)
find_package(Threads REQUIRED GLOBAL)

# skiff_dependency(NAME [ARCHIVES name...] [NEEDS target...] [DEFINES macro...])
function(skiff_dependency name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "ARCHIVES;NEEDS;DEFINES")
  add_library(skiff_deps::${name} INTERFACE IMPORTED GLOBAL)
  foreach(archive IN LISTS arg_ARCHIVES)
    find_library(SKIFF_LIB_${archive} lib${archive}.a REQUIRED)
    mark_as_advanced(SKIFF_LIB_${archive})
    target_link_libraries(skiff_deps::${name} INTERFACE ${SKIFF_LIB_${archive}})
  endforeach()
  target_link_libraries(skiff_deps::${name} INTERFACE ${arg_NEEDS})
  target_compile_definitions(skiff_deps::${name} INTERFACE ${arg_DEFINES})
endfunction()

skiff_dependency(fmt DEFINES FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
skiff_dependency(boost ARCHIVES boost_json boost_container boost_context NEEDS Threads::Threads)
skiff_dependency(zlib ARCHIVES z)
skiff_dependency(openssl ARCHIVES ssl crypto NEEDS Threads::Threads ${CMAKE_DL_LIBS})
skiff_dependency(nghttp2 ARCHIVES nghttp2)
skiff_dependency(re2 ARCHIVES re2)
skiff_dependency(yaml ARCHIVES yaml)
skiff_dependency(protobuf ARCHIVES protobuf NEEDS skiff_deps::zlib)
skiff_dependency(rocksdb ARCHIVES rocksdb snappy lz4 zstd bz2 gflags NEEDS skiff_deps::zlib)

find_library(SKIFF_LIB_absl_base libabsl_base.a REQUIRED)
cmake_path(GET SKIFF_LIB_absl_base PARENT_PATH abseil_folder)
file(GLOB abseil ${abseil_folder}/libabsl_*.a)
list(JOIN abseil "," abseil)
skiff_dependency(abseil NEEDS "$<LINK_GROUP:RESCAN,${abseil}>")
skiff_dependency(grpc ARCHIVES grpc++ grpc gpr upb address_sorting cares
                 NEEDS skiff_deps::abseil skiff_deps::protobuf skiff_deps::re2 skiff_deps::openssl resolv)
