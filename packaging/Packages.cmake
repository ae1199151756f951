# `cpack` in the build folder makes a .deb and a .tar.gz of each component, in packages/.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The skiff project")
set(CPACK_PACKAGE_DESCRIPTION "Real clients talk to it as they do to Kubernetes 1.34.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(platform ${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_FILE_NAME skiff-${platform})
set(CPACK_ARCHIVE_COMPONENT_INSTALL ON)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/PerGenerator.cmake)
set(CPACK_ARCHIVE_RUNTIME_FILE_NAME skiff-${platform})
set(CPACK_ARCHIVE_DEV_FILE_NAME skiff-dev-${platform})

set(CPACK_DEB_COMPONENT_INSTALL ON)
# CPack would ask dpkg, which only Debian has.
string(REPLACE x86_64 amd64 architecture ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME skiff)
set(CPACK_DEBIAN_DEV_PACKAGE_NAME skiff-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers and static libraries of the test harness and the gRPC client.")

# The programs run on the glibc that they were built with, or any later one.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -x c++ -include features.h -dM -E /dev/null OUTPUT_VARIABLE macros)
string(REGEX MATCH "__GLIBC_MINOR__ ([0-9]+)" _ "${macros}")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libc6 (>= 2.${CMAKE_MATCH_1})")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS "tzdata, tzdata-legacy")
set(boost ${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR})
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "skiff (= ${PROJECT_VERSION})" pkgconf libabsl-dev
       libboost-container${boost}-dev libboost-context${boost}-dev libboost-json${boost}-dev
       libbz2-dev libc-ares-dev libfmt-dev libgflags-dev libgrpc++-dev
       libjemalloc-dev liblz4-dev libnghttp2-dev libprotobuf-dev libre2-dev librocksdb-dev libsnappy-dev
       libssl-dev libyaml-dev libzstd-dev zlib1g-dev)

include(CPack)
