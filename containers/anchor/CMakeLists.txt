# Builds the anchor with no library at all, whatever the project's flags, and puts its bytes in skiff::containers.
set(anchor ${CMAKE_CURRENT_BINARY_DIR}/anchor_program)
add_custom_command(OUTPUT ${anchor}.cc
                   DEPENDS anchor/main.cc anchor/embed.cmake
                   COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -Os -Wall -Wextra -static -nostdlib -s -fno-pie -fno-exceptions
                           -fno-stack-protector -fno-asynchronous-unwind-tables -Wl,-z,noseparate-code
                           ${CMAKE_CURRENT_LIST_DIR}/main.cc -o ${anchor}
                   COMMAND ${CMAKE_COMMAND} -DPROGRAM=${anchor} -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
                   VERBATIM)
target_sources(skiff_containers PRIVATE ${anchor}.cc)
