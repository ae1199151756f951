# For find_package(skiff): defines skiff::harness, skiff::grpc_client and the libraries below them.

# The dependencies are written for this version, whichever the project that finds skiff asks for.
cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/skiff-targets.cmake)
