skiff_library(kubelet skiff::api)
skiff_tests(kubelet skiff::kubelet)
