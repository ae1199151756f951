#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "backup/file.h"
#include "net/http/server.h"
#include "storage/store.h"

namespace skiff {

// The server's side of backups, for requests that are authorized. Thread-safe.
//
//   GET  /skiff/v1/backup             Every object, as of one revision.
//   PUT  /skiff/v1/restore?offset=N   The next piece of a backup, which may be larger than one request. 0 starts anew.
//   POST /skiff/v1/restore?sha256=S   Checks what was sent, and only then makes the cluster hold it.
class BackupRoutes {
 public:
  using Restore = std::function<Result<>(const std::vector<storage::RecordPtr>&)>;
  using RestoreWithClock = std::function<Result<>(const Backup&)>;

  BackupRoutes(storage::Store& store, RestoreWithClock restore) : store_(store), restore_(std::move(restore)) {}
  BackupRoutes(storage::Store& store, Restore restore)
      : BackupRoutes(store, [restore = std::move(restore)](const Backup& backup) { return restore(backup.records); }) {}

  static bool Serves(const net::HttpRequest& request);
  Result<net::HttpResponse> Serve(const net::HttpRequest& request);
  // The same, but a backup is streamed. An error means that nothing has been sent.
  Result<> Serve(net::Exchange& exchange);

 private:
  Result<std::vector<storage::RecordPtr>> RecordsToBackUp();
  Result<net::HttpResponse> Download();
  Result<net::HttpResponse> AcceptPiece(const net::HttpRequest& request);
  Result<net::HttpResponse> RestoreUpload(const net::HttpRequest& request);

  storage::Store& store_;
  const RestoreWithClock restore_;
  std::mutex mutex_;
  std::string upload_;
};

inline constexpr const char* kBackupPath = "/skiff/v1/backup";
inline constexpr const char* kRestorePath = "/skiff/v1/restore";

}  // namespace skiff
