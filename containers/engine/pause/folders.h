#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "containers/engine/pause/protocol.h"
#include "containers/engine/pause/system_call.h"

namespace skiff::containers::pause_program {

// Calls visit(parent, name, mode) for everything in the folder, a subfolder after what it holds.
template <typename Visit>
void Walk(long parent, const char* name, const Visit& visit) {
  const long folder = Call(SYS_openat, parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  Require(folder);
  alignas(dirent64) char entries[1024];
  while (const long size = Call(SYS_getdents64, folder, entries, sizeof entries)) {
    Require(size);
    for (long at = 0; at < size; at += reinterpret_cast<const dirent64*>(entries + at)->d_reclen) {
      const char* entry = reinterpret_cast<const dirent64*>(entries + at)->d_name;
      if (entry[0] == '.' && entry[entry[1] == '.' ? 2 : 1] == '\0') continue;
      static struct stat found;
      if (Call(SYS_newfstatat, folder, entry, &found, AT_SYMLINK_NOFOLLOW) == -ENOENT) continue;
      const unsigned mode = found.st_mode;
      if (S_ISDIR(mode)) Walk(folder, entry, visit);
      visit(folder, entry, mode);
    }
  }
  Call(SYS_close, folder);
}

inline void EmptyFolder() {
  Walk(AT_FDCWD, kFolderMount, [](long parent, const char* name, unsigned mode) {
    Require(Call(SYS_unlinkat, parent, name, S_ISDIR(mode) ? AT_REMOVEDIR : 0));
  });
}

inline void ShareFolder(unsigned group) {
  const auto share = [group](long parent, const char* name, unsigned mode) {
    Require(Call(SYS_fchownat, parent, name, -1, group, AT_SYMLINK_NOFOLLOW));
    if (!S_ISLNK(mode)) Require(Call(SYS_fchmodat, parent, name, SharedMode(mode)));
  };
  Walk(AT_FDCWD, kFolderMount, share);
  static struct stat top;
  Require(Call(SYS_newfstatat, AT_FDCWD, kFolderMount, &top));
  share(AT_FDCWD, kFolderMount, top.st_mode);
}

}  // namespace skiff::containers::pause_program
