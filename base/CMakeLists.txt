skiff_library(base skiff_deps::abseil skiff_deps::boost skiff_deps::fmt skiff_deps::re2)
set_source_files_properties(fmt.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fkeep-inline-functions>)
skiff_tests(base skiff::base)
