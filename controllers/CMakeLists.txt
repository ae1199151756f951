skiff_library(controllers skiff::client)
skiff_tests(controllers skiff::controllers)
