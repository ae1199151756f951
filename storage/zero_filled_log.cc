#include "storage/zero_filled_log.h"

#include <array>
#include <filesystem>
#include <system_error>

namespace skiff::storage {

rocksdb::IOStatus ZeroFilledLog::Append(const rocksdb::Slice& data, const rocksdb::IOOptions& options,
                                        rocksdb::IODebugContext* debug) {
  constexpr size_t kStep = 256 << 10;
  static std::array<char, kStep> zeros;  // As a constant it would take room in the program.
  rocksdb::IOStatus status = file_->Write(size_, data, options, debug);
  if (!status.ok()) return status;
  size_ += data.size();
  // Ahead of large records, the zeros would cost more than they save.
  if (size_ <= filled_ || data.size() > kStep / 4) return status;
  filled_ = (size_ / kStep + 1) * kStep;
  // The record stands even if the disk has no room for all the zeros.
  file_->Write(size_, {zeros.data(), filled_ - size_}, options, debug).PermitUncheckedError();
  return status;
}

rocksdb::IOStatus ZeroFilledLog::Close(const rocksdb::IOOptions& options, rocksdb::IODebugContext* debug) {
  rocksdb::IOStatus status = file_->Close(options, debug);
  std::error_code harmless;  // The log is as good with them.
  if (status.ok()) std::filesystem::resize_file(path_, size_, harmless);
  return status;
}

}  // namespace skiff::storage
