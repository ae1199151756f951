#include "backup/file.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "api/codec.h"
#include "api/codec/former_form.h"
#include "api/object.h"
#include "api/resource.h"
#include "api/wire.h"
#include "apiserver/registry/keys.h"
#include "apiserver/registry/last_written.h"
#include "base/text.h"
#include "net/tls/crypto.h"
#include "net/tls/sha256.h"
#include "storage/data_folder.h"

namespace skiff {
namespace {

constexpr std::string_view kBackupMagic = "skiff backup ";
constexpr size_t kChecksumBytes = 32;
constexpr uint32_t kBackupKeyField = 1;
constexpr uint32_t kBackupValueField = 2;
constexpr uint32_t kBackupClockField = 3;

// The mark's two halves, in nanoseconds.
std::string ClockText(storage::ClockMark clock) {
  return fmt::format("{} {}", clock.reached.time_since_epoch().count(), clock.offset.count());
}

Result<storage::ClockMark> ParseClockText(std::string_view text) {
  const auto [first, second] = Cut(text, ' ');
  const Time reached(Duration(ParseInteger(first).value_or(-1)));
  const Duration offset(ParseInteger(second).value_or(-1));
  constexpr Duration kMaxOffset = std::chrono::years(150);
  if (reached < Time() || reached > apiserver::kEndOfTime || offset < Duration::zero() || offset > kMaxOffset) {
    return Fail(Reason::kBadRequest, "the backup's clock, {:?}, is out of range", text.substr(0, 60));
  }
  return storage::ClockMark{reached, offset};
}

Result<api::Type> TypeOfStored(std::string_view key, std::string_view object) {
  for (const api::Resource& resource : api::BuiltinResources()) {
    if (resource.stored_as == apiserver::CollectionOf(key)) return resource.type;
  }
  const api::Json content = SKIFF_TRY(api::ParseJson(api::wire::Find(object, 2).bytes));
  return api::Type{std::string(api::TextAt(content, "apiVersion")), std::string(api::TextAt(content, "kind")),
                   &meta::v1::Unstructured::default_instance()};
}

Result<storage::RecordPtr> CheckedRecord(std::string_view key, std::string_view bytes) {
  const api::Type type = SKIFF_TRY(TypeOfStored(key, bytes));
  const std::optional<std::string> converted = api::FromFormerForm(type, bytes);
  std::string object = SKIFF_TRY(api::FromWire(type, converted ? *converted : bytes));
  const api::MetaView metadata(object);
  const std::string place = fmt::format("{}/{}{}{}", apiserver::CollectionOf(key), metadata.namespace_name(),
                                        metadata.namespace_name().empty() ? "" : "/", metadata.name());
  if (metadata.name().empty() || key != place)
    return Fail(Reason::kBadRequest, "its metadata puts it at {}", Printable(place));
  return std::make_shared<const storage::Record>(storage::Record{std::string(key), std::move(object)});
}

}  // namespace

std::string EncodeBackup(const std::vector<storage::RecordPtr>& records, std::optional<storage::ClockMark> clock) {
  std::string file;
  AppendBackup(file, records, clock, [] { return true; });
  return file;
}

void AppendBackup(std::string& out, const std::vector<storage::RecordPtr>& records,
                  std::optional<storage::ClockMark> clock, const std::function<bool()>& drain) {
  const std::string first_line = fmt::format("{}{}\n", kBackupMagic, storage::kFormatVersion);
  net::Sha256Hasher checksum;
  checksum.Add(first_line);
  out += first_line;
  for (const storage::RecordPtr& record : records) {
    const size_t start = out.size();
    api::wire::AppendDelimited(out, kBackupKeyField, record->key);
    api::wire::AppendDelimited(out, kBackupValueField, record->value);
    checksum.Add(std::string_view(out).substr(start));
    if (!drain()) return;
  }
  const size_t start = out.size();
  if (clock) api::wire::AppendDelimited(out, kBackupClockField, ClockText(*clock));
  checksum.Add(std::string_view(out).substr(start));
  out += checksum.Finish();
}

Result<std::string> VerifyBackup(std::string_view file) {
  if (!file.starts_with(kBackupMagic)) return Fail(Reason::kBadRequest, "this is not a file that `skiff backup` wrote");
  const std::string_view stated_format = Cut(file.substr(kBackupMagic.size()), '\n').first;
  if (const Result<> readable = storage::CheckFormat("the backup", stated_format); !readable.ok()) {
    return Error{Reason::kBadRequest, readable.error().message};
  }
  const std::string checksum = net::Sha256(file.substr(0, file.size() - std::min(file.size(), kChecksumBytes)));
  if (!file.ends_with(checksum))
    return Fail(Reason::kBadRequest, "the backup is damaged or cut short: its checksum is wrong");
  return EncodeHex(checksum);
}

Result<Backup> ParseBackup(std::string_view file) {
  SKIFF_TRY(VerifyBackup(file));
  file.remove_suffix(kChecksumBytes);
  api::wire::Reader reader(Cut(file, '\n').second);
  Backup backup;
  std::vector<storage::RecordPtr>& records = backup.records;
  for (api::wire::Field key, value; reader.Next(key);) {
    if (key.number == kBackupClockField && !api::wire::Reader(reader).Next(value)) {
      backup.clock = SKIFF_TRY(ParseClockText(key.bytes));
      continue;
    }
    const std::string context =
        fmt::format("object {} of the backup, {}", records.size() + 1, Printable(key.bytes.substr(0, 600)));
    if (!reader.Next(value) || key.number != kBackupKeyField || value.number != kBackupValueField ||
        (!records.empty() && key.bytes <= records.back()->key)) {
      return Fail(Reason::kBadRequest, "{}: incomplete or out of order", context);
    }
    Result<storage::RecordPtr> record = CheckedRecord(key.bytes, value.bytes);
    if (!record.ok()) return Within(context, record.error());
    backup.clock.reached = std::max(backup.clock.reached, apiserver::LastWritten((*record)->value));
    records.push_back(std::move(*record));
  }
  if (reader.malformed() || records.empty()) {
    return Fail(Reason::kBadRequest, "the backup cannot be read past its first {} objects", records.size());
  }
  return backup;
}

Result<std::vector<storage::RecordPtr>> DecodeBackup(std::string_view file) {
  return SKIFF_TRY(ParseBackup(file)).records;
}

}  // namespace skiff
