skiff_library(backup skiff::apiserver)
skiff_tests(backup skiff::backup)
