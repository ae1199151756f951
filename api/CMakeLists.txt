skiff_library(api skiff::base skiff::proto skiff_deps::yaml skiff_deps::re2 skiff_deps::abseil skiff_deps::zlib)
skiff_tests(api skiff::api)
