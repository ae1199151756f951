cmake_minimum_required(VERSION 3.25)
file(STRINGS base/version.h version_line REGEX kVersion)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(skiff VERSION ${version} DESCRIPTION "A Kubernetes control plane in one small process" LANGUAGES CXX)

option(SKIFF_TESTS "Build the tests, the lab and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(SKIFF_WERROR "Treat warnings as errors, as CI does through the environment" $ENV{SKIFF_WERROR})
option(SKIFF_OPTIMIZE "Optimize skiff's own code; OFF compiles it sooner" ON)
option(SKIFF_SANITIZE "Build under AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SKIFF_UNITY "Compile each folder as one file: quicker from cold, slower after an edit" ON)

include(cmake/Dependencies.cmake)
include(cmake/Toolchain.cmake)
if(SKIFF_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
endif()
include(cmake/Targets.cmake)

# A folder may include only those before it.
foreach(folder base net proto storage cel api kubelet client apiserver controllers containers lessons kubectl-lite
               dashboard controls backup explore skiff e2e packaging)
  add_subdirectory(${folder})
endforeach()

if(SKIFF_TESTS)
  add_test(NAME scripts COMMAND /usr/bin/python3 -B -m pytest -q -p no:cacheprovider ${PROJECT_SOURCE_DIR}/scripts)
endif()
