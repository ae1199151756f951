# Other people's libraries, as skiff_deps::NAME. scripts/setup and environment.yml install them.

include_guard(GLOBAL)
include(${CMAKE_CURRENT_LIST_DIR}/Linking.cmake)

find_package(Boost 1.81 CONFIG REQUIRED)
skiff_dependency(boost FOLDER ${Boost_DIR}/../.. INCLUDES ${Boost_INCLUDE_DIRS}
                 ARCHIVES boost_json boost_container boost_context)
pkg_get_variable(fmt_headers fmt includedir)
skiff_dependency(fmt INCLUDES ${fmt_headers} DEFINES FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
skiff_dependency(zlib MODULES zlib)
skiff_dependency(openssl MODULES openssl)
skiff_dependency(jemalloc MODULES jemalloc ARCHIVES jemalloc m dl)
skiff_dependency(nghttp2 MODULES libnghttp2)
skiff_dependency(yaml MODULES yaml-0.1)
skiff_dependency(rocksdb MODULES rocksdb ARCHIVES rocksdb snappy lz4 zstd bz2 gflags NEEDS zlib)

# Debian 13's pkg-config takes minutes to follow Abseil's modules, so the archives of all that use it are named here.
pkg_get_variable(abseil_folder absl_base libdir)
file(GLOB abseil_archives RELATIVE "${abseil_folder}" "${abseil_folder}/libabsl_*.a")
list(TRANSFORM abseil_archives REPLACE "^lib(.*)\\.a$" "\\1")
skiff_dependency(abseil MODULES absl_strings absl_time ARCHIVES absl_base ${abseil_archives})
skiff_dependency(re2 MODULES re2 ARCHIVES re2 NEEDS abseil)
skiff_dependency(protobuf MODULES protobuf)
skiff_dependency(grpc MODULES grpc++ gpr ARCHIVES grpc++ grpc gpr upb address_sorting cares resolv
                 NEEDS abseil protobuf re2 openssl)

skiff_link_dependencies()
