#include "skiff/clusters/record.h"

#include <sys/stat.h>

#include <ctime>

#include "api/text/yaml.h"
#include "apiserver/http/reply_encoding.h"
#include "base/file.h"
#include "base/rfc3339.h"
#include "skiff/container_node.h"

namespace skiff::clusters {
namespace {

Record RecordFromOtherFiles(const Cluster& cluster) {
  Record record;
  struct stat authority{};
  const bool dated = stat((cluster.folder / "ca.crt").c_str(), &authority) == 0;
  AppendRfc3339(record.created, {dated ? authority.st_mtime : std::time(nullptr)}, 0);
  std::error_code ignored;
  record.node = std::filesystem::exists(cluster.folder / kContainersFileName, ignored) ? "containers" : "sim";
  return record;
}

Result<KeptFlags> KeptFlagsIn(const api::Json& record) {
  const api::Json* stored = api::Find(record, "flags");
  if (stored == nullptr || !stored->is_object()) return Fail(Reason::kBadRequest, "flags must be an object");
  KeptFlags flags;
  for (const auto& flag : stored->get_object()) {
    const std::string name(flag.key());
    for (const api::Json& value : flag.value().is_array() ? flag.value().get_array() : api::JsonArray(1, flag.value()))
      flags[name].push_back(value.is_string() ? std::string(value.get_string()) : api::JsonText(value));
  }
  return flags;
}

}  // namespace

Result<Record> ReadRecord(const Cluster& cluster) {
  const Result<std::string> text = ReadFile(cluster.record());
  if (text.Is(Reason::kNotFound) || SKIFF_TRY(text).empty()) return RecordFromOtherFiles(cluster);
  const Result<api::Json> stored = api::ParseYaml(*text);
  const Result<KeptFlags> flags = stored.ok() ? KeptFlagsIn(*stored) : stored.error();
  if (!flags.ok()) return Within(cluster.record().string(), flags.error());
  const auto field = [&](std::string_view key) { return std::string(api::TextAt(*stored, key)); };
  return Record{field("created"), field("node"), field("address"), field("dashboard"), *flags};
}

Result<> WriteRecord(const Cluster& cluster, const Record& record) {
  api::JsonObject flags;
  for (const auto& [name, values] : record.flags) flags[name] = api::JsonArray(values.begin(), values.end());
  const std::string text = IndentedJson(api::JsonObject{{"created", record.created},
                                                        {"node", record.node},
                                                        {"address", record.address},
                                                        {"dashboard", record.dashboard},
                                                        {"flags", flags}});
  if (ReadFile(cluster.record()).value_or("") == text) return {};
  // All but the flags can be found again.
  return WritePrivateFile(cluster.record(), text, flags.empty() ? Durability::kUnsynced : Durability::kSynced);
}

std::string IndentedJson(const api::Json& value) {
  std::string text;
  apiserver::JsonIndenter().Append(text, api::JsonText(value));
  return text + '\n';
}

}  // namespace skiff::clusters
