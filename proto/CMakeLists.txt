skiff_add_library(proto skiff_deps::protobuf)
skiff_generate(skiff_proto)

add_subdirectory(rpc)
