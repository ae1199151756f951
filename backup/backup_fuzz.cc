#include <cstddef>
#include <cstdint>
#include <string>

#include "backup/file.h"
#include "net/tls/crypto.h"

// What stands between a backup's first line and its checksum, which no mutation would get right.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::string file = "skiff backup 1\n";
  file.append(reinterpret_cast<const char*>(data), size);
  file += skiff::net::Sha256(file);
  const auto records = skiff::DecodeBackup(file);
  if (!records.ok()) return 0;
  const std::string written = skiff::EncodeBackup(*records);
  if (skiff::EncodeBackup(skiff::DecodeBackup(written).value()) != written) skiff::Fatal("a backup changed");
  return 0;
}
