#include "backup/routes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "apiserver/http/reply_writer.h"
#include "apiserver/registry/last_written.h"
#include "base/text.h"

namespace skiff {
namespace {

// These belong to the running processes rather than to the data: a backup leaves them out, and a restore leaves them
// be.
constexpr std::array<std::string_view, 2> kInstallationKeys = {
    "leases.coordination.k8s.io/kube-system/skiff-controller-manager", "secrets/kube-system/skiff-credentials"};

bool BelongsToInstallation(const storage::RecordPtr& record) { return Contains(kInstallationKeys, record->key); }

// Nothing for a cluster that keeps the system's time, whose backup version 0.1.0 can then read too.
std::optional<storage::ClockMark> ClockToBackUp(storage::ClockMark clock,
                                                const std::vector<storage::RecordPtr>& records) {
  const Time now = Clock().Now();
  const auto is_ahead = [&](const storage::RecordPtr& record) { return apiserver::LastWritten(record->value) > now; };
  const bool ahead = clock.reached > now || clock.offset > Duration::zero() || std::ranges::any_of(records, is_ahead);
  return ahead ? std::optional(clock) : std::nullopt;
}

net::HttpResponse CountReply(std::string_view what, size_t count) {
  return {200, {{"Content-Type", "application/json"}}, fmt::format("{{\"{}\":{}}}\n", what, count)};
}

net::Fields BackupHeaders(size_t objects) {
  return {{"Content-Type", "application/octet-stream"}, {"Skiff-Objects", std::to_string(objects)}};
}

}  // namespace

bool BackupRoutes::Serves(const net::HttpRequest& request) {
  return request.path == kBackupPath || request.path == kRestorePath;
}

Result<net::HttpResponse> BackupRoutes::Serve(const net::HttpRequest& request) {
  if (request.path == kBackupPath && request.method == "GET") return Download();
  if (request.path == kRestorePath && request.method == "PUT") return AcceptPiece(request);
  if (request.path == kRestorePath && request.method == "POST") return RestoreUpload(request);
  return Fail(Reason::kMethodNotAllowed, "{} takes GET, and {} takes PUT and POST", kBackupPath, kRestorePath);
}

Result<> BackupRoutes::Serve(net::Exchange& exchange) {
  const net::HttpRequest& request = exchange.request();
  if (request.path != kBackupPath || request.method != "GET") {
    exchange.Respond(SKIFF_TRY(Serve(request)));
    return {};
  }
  const std::vector<storage::RecordPtr> records = SKIFF_TRY(RecordsToBackUp());
  apiserver::ReplyWriter writer(exchange, 200, BackupHeaders(records.size()), {});
  AppendBackup(writer.pending(), records, ClockToBackUp(store_.clock_mark(), records),
               [&writer] { return writer.Drain(); });
  writer.Finish();
  return {};
}

Result<std::vector<storage::RecordPtr>> BackupRoutes::RecordsToBackUp() {
  SKIFF_TRY(store_.CatchUp());
  std::vector<storage::RecordPtr> records = SKIFF_TRY(store_.List({})).records;
  std::erase_if(records, BelongsToInstallation);
  return records;
}

Result<net::HttpResponse> BackupRoutes::Download() {
  const std::vector<storage::RecordPtr> records = SKIFF_TRY(RecordsToBackUp());
  return net::HttpResponse{200, BackupHeaders(records.size()),
                           EncodeBackup(records, ClockToBackUp(store_.clock_mark(), records))};
}

Result<net::HttpResponse> BackupRoutes::AcceptPiece(const net::HttpRequest& request) {
  const std::optional<size_t> offset = ParseInteger<size_t>(net::Parameter(request.query, "offset").value_or("0"));
  if (!offset) return Fail(Reason::kBadRequest, "offset must be a number of bytes");
  const std::lock_guard lock(mutex_);
  if (*offset == 0) upload_.clear();
  if (*offset != upload_.size()) {
    return Fail(Reason::kConflict, "the upload has {} bytes, not {}; is another restore under way?", upload_.size(),
                *offset);
  }
  if (upload_.size() + request.body.size() > kMaxBackupBytes) {
    std::string().swap(upload_);
    return Fail(Reason::kRequestEntityTooLarge, "a backup may have up to {} MiB", kMaxBackupBytes >> 20);
  }
  upload_ += request.body;
  return CountReply("bytes", upload_.size());
}

Result<net::HttpResponse> BackupRoutes::RestoreUpload(const net::HttpRequest& request) {
  std::string file;
  {
    const std::lock_guard lock(mutex_);
    file.swap(upload_);
  }
  if (file.empty()) return Fail(Reason::kBadRequest, "nothing has been uploaded; PUT the backup first");
  if (SKIFF_TRY(VerifyBackup(file)) != net::Parameter(request.query, "sha256")) {
    return Fail(Reason::kConflict, "sha256 is not the uploaded backup's; is another restore under way?");
  }
  Backup backup = SKIFF_TRY(ParseBackup(file));
  std::vector<storage::RecordPtr>& records = backup.records;
  std::string().swap(file);
  std::erase_if(records, BelongsToInstallation);
  const size_t restored = records.size();

  SKIFF_TRY(store_.CatchUp());
  for (const std::string_view key : kInstallationKeys) {
    if (storage::RecordPtr kept = store_.Get(key)) records.push_back(std::move(kept));
  }
  SKIFF_TRY(restore_(backup));
  return CountReply("objects", restored);
}

}  // namespace skiff
