skiff_library(controllers skiff::client skiff::kubelet)
skiff_tests(controllers skiff::controllers)
