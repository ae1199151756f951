skiff_library(controls skiff::apiserver skiff::controllers)
skiff_tests(controls skiff::controls)
