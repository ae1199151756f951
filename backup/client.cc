#include "backup/client.h"

#include <chrono>
#include <filesystem>
#include <utility>

#include "api/json.h"
#include "backup/file.h"
#include "backup/routes.h"
#include "base/file.h"
#include "client/https.h"
#include "client/retry.h"

namespace skiff {
namespace {

constexpr size_t kUploadPieceBytes = 2 << 20;  // Within the limit on a request's body.
constexpr std::chrono::minutes kBackupPatience(10);

Result<net::HttpClient> BackupClient(const std::string& kubeconfig) {
  net::HttpClientOptions options = SKIFF_TRY(client::HttpOptionsFor(SKIFF_TRY(client::LoadKubeconfig(kubeconfig))));
  options.max_body_bytes = kMaxBackupBytes;
  return net::HttpClient(std::move(options));
}

Result<net::HttpResponse> SendForBackup(const net::HttpClient& server, const net::HttpRequest& request) {
  return client::RetryPolicy().Run([&] { return client::Successful(server.Send(request, After(kBackupPatience))); });
}

Result<std::string> ReadBackupFile(const std::string& file) {
  std::error_code unreadable;
  if (std::filesystem::is_character_file(file, unreadable) ||
      (std::filesystem::file_size(file, unreadable) > kMaxBackupBytes && !unreadable)) {
    return Fail(Reason::kBadRequest, "{}: a backup is a file of up to {} MiB", file, kMaxBackupBytes >> 20);
  }
  return ReadFile(file);
}

}  // namespace

Result<std::string> BackUpCluster(const std::string& kubeconfig, const std::string& file) {
  std::error_code unreadable;
  if (std::filesystem::exists(file, unreadable) && !std::filesystem::is_regular_file(file, unreadable)) {
    return Fail(Reason::kBadRequest, "cannot write {}: it is not a regular file", file);
  }
  const net::HttpClient server = SKIFF_TRY(BackupClient(kubeconfig));
  const net::HttpResponse reply = SKIFF_TRY(SendForBackup(server, {.method = "GET", .target = kBackupPath}));
  SKIFF_TRY(VerifyBackup(reply.body));
  SKIFF_TRY(WritePrivateFile(file, reply.body));
  return fmt::format("saved {} objects to {}", net::Header(reply.headers, "Skiff-Objects"), file);
}

Result<std::string> RestoreCluster(const std::string& kubeconfig, const std::string& file) {
  const std::string backup = SKIFF_TRY(ReadBackupFile(file));
  const Result<std::string> checksum = VerifyBackup(backup);
  if (!checksum.ok()) return Within(file, checksum.error());

  const net::HttpClient server = SKIFF_TRY(BackupClient(kubeconfig));
  for (size_t offset = 0; offset < backup.size(); offset += kUploadPieceBytes) {
    SKIFF_TRY(SendForBackup(server, {.method = "PUT",
                                     .target = fmt::format("{}?offset={}", kRestorePath, offset),
                                     .body = backup.substr(offset, kUploadPieceBytes)}));
  }
  const net::HttpResponse reply = SKIFF_TRY(
      SendForBackup(server, {.method = "POST", .target = fmt::format("{}?sha256={}", kRestorePath, *checksum)}));
  return fmt::format("restored {} objects from {}", api::IntegerAt(SKIFF_TRY(api::ParseJson(reply.body)), "objects"),
                     file);
}

}  // namespace skiff
