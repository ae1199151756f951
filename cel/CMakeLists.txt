skiff_library(cel skiff::base skiff_deps::re2)
skiff_tests(cel skiff::cel)
