skiff_library(lab skiff::harness)

# Scenarios register themselves, so nothing refers to their files.
set(whole_lab $<LINK_LIBRARY:WHOLE_ARCHIVE,skiff_lab>)
skiff_program(skiff-lab ${whole_lab})
skiff_tests(lab ${whole_lab})
