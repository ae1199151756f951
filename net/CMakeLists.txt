skiff_library(net skiff::base skiff_deps::openssl)
skiff_tests(net skiff::net)
