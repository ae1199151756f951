# Builds the pause program with no library at all, whatever the project's flags, and puts its bytes in skiff::containers.
set(pause ${CMAKE_CURRENT_BINARY_DIR}/pause_program)
file(GLOB pause_headers ${CMAKE_CURRENT_LIST_DIR}/*.h)
add_custom_command(OUTPUT ${pause}.cc
                   DEPENDS engine/pause/main.cc engine/pause/embed.cmake ${pause_headers}
                   COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -Os -Wall -Wextra -static -nostdlib -s -fno-pie -fno-exceptions
                           -fno-stack-protector -fno-asynchronous-unwind-tables -Wl,-z,noseparate-code -fno-builtin
                           -I${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_LIST_DIR}/main.cc -o ${pause}
                   COMMAND ${CMAKE_COMMAND} -DPROGRAM=${pause} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                   VERBATIM)
target_sources(skiff_containers PRIVATE ${pause}.cc)
