# Tests that run real containers, each once on Podman and once on Docker.
skiff_tests(real_containers skiff::harness)
set_tests_properties(real_containers PROPERTIES TIMEOUT 1500)

# Some run the real program, which they find in ../bin.
add_dependencies(real_containers_test skiff)
