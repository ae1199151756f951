skiff_library(harness skiff::server)
