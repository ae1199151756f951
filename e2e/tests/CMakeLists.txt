skiff_tests(e2e skiff::harness $<TARGET_NAME_IF_EXISTS:skiff_kubectl_lite>)

# Some tests run the real programs, which they find in ../bin.
add_dependencies(e2e_test skiff)
