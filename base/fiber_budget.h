#pragma once

#include <cstddef>

// Each fiber's stack is mapped whole, so it counts against `ulimit -v` and `-d` however little of it is touched.
// Whoever starts a fiber at a client's wish asks here first.
namespace skiff {

// Address space, of which a fiber touches a few pages. Parsers limit nesting so that recursion fits.
inline constexpr size_t kFiberStackBytes = 1 << 20;

// How many stacks fit in half of the memory that this process may map.
size_t MaxFibers();
bool HasRoomForFiber();
// For one that work can do without. It leaves the last of the room to new clients.
bool HasRoomForExtraFiber();

}  // namespace skiff
