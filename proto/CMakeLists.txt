skiff_add_library(proto skiff_deps::protobuf)
skiff_generate(skiff_proto)
target_precompile_headers(skiff_proto PRIVATE <google/protobuf/descriptor.pb.h> <google/protobuf/map_entry.h>
                          <google/protobuf/reflection_ops.h> <google/protobuf/wire_format.h>)

add_subdirectory(rpc)
