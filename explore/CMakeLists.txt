skiff_library(explore skiff::apiserver)
skiff_tests(explore skiff::explore)
