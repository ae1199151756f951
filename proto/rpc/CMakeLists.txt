# Messages and descriptors only. Both ends move objects as the bytes that they already are, so they have no use
# for generated stubs.
skiff_add_library(rpc skiff::proto)
skiff_generate(skiff_rpc)
target_precompile_headers(skiff_rpc REUSE_FROM skiff_proto)
