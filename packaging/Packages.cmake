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
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME skiff)
set(CPACK_DEBIAN_DEV_PACKAGE_NAME skiff-dev)
set(CPACK_DEBIAN_DEV_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers and static libraries of the test harness and the gRPC client.")

# The programs run on the glibc that they were built with, or any later one.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE glibc)
string(REGEX MATCH "[0-9.]+" glibc "${glibc}")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libc6 (>= ${glibc})")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_RECOMMENDS tzdata)
string(JOIN ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS "skiff (= ${PROJECT_VERSION})" libabsl-dev libboost-container1.81-dev
       libboost-context1.81-dev libboost-json1.81-dev libbz2-dev libc-ares-dev libfmt-dev libgflags-dev libgrpc++-dev
       liblz4-dev libnghttp2-dev libprotobuf-dev libre2-dev librocksdb-dev libsnappy-dev libssl-dev libyaml-dev libzstd-dev zlib1g-dev)

include(CPack)
