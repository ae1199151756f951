skiff_library(base skiff_deps::boost skiff_deps::fmt)
skiff_tests(base skiff::base)
