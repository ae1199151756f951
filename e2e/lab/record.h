#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "e2e/lab/cell.h"

namespace skiff::lab {

struct RecordedFile {
  std::filesystem::path path;
  std::string text;
};

// The files of a checkout that show the matrix, as they should read. In a Markdown file, only what lies between
// <!-- lab:NAME --> and <!-- /lab --> is the lab's.
Result<std::vector<RecordedFile>> Recordings(const std::filesystem::path& checkout, const Matrix& with_fixes,
                                             const Matrix& without_fixes);

}  // namespace skiff::lab
