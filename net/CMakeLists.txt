skiff_library(net skiff::base skiff_deps::nghttp2 skiff_deps::openssl skiff_deps::zlib)
skiff_tests(net skiff::net)
