#include "skiff/open_store.h"

#include "api/object.h"
#include "apiserver/registry/last_written.h"
#include "storage/backend.h"
#include "storage/etcd/etcd.h"
#include "storage/memory.h"
#include "storage/rocksdb.h"

namespace skiff {
namespace {

Result<std::unique_ptr<storage::Backend>> OpenBackend(const Options& options, const std::filesystem::path& data_dir) {
  if (options.storage != StorageKind::kEtcd && !options.etcd_servers.empty()) {
    return Fail(Reason::kBadRequest, "--etcd-servers needs --storage etcd");
  }
  if (options.storage == StorageKind::kMemory) return storage::MemoryBackend();
  if (options.storage == StorageKind::kRocksDb) return storage::OpenRocksDb(data_dir / "store");
  if (options.etcd_servers.empty()) return Fail(Reason::kBadRequest, "--storage etcd needs --etcd-servers");
  return storage::OpenEtcd(
      {options.etcd_servers, options.etcd_prefix, options.etcd_ca_file, options.etcd_cert_file, options.etcd_key_file});
}

}  // namespace

Result<std::unique_ptr<storage::Store>> OpenStore(const Options& options, const std::filesystem::path& data_dir,
                                                  Clock* clock) {
  std::unique_ptr<storage::Backend> backend = SKIFF_TRY(OpenBackend(options, data_dir));
  return storage::Store::Open(std::move(backend),
                              {options.history_bytes, api::WithResourceVersion, clock, apiserver::LastWritten});
}

}  // namespace skiff
