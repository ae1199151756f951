skiff_library(controllers skiff::cel skiff::client skiff::kubelet)
skiff_tests(controllers skiff::controllers)
