skiff_library(client skiff::api skiff::net)
skiff_tests(client skiff::client)

add_subdirectory(grpc)
