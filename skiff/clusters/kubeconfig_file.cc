#include "skiff/clusters/kubeconfig_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "api/text/file_encoding.h"
#include "api/text/yaml.h"
#include "api/text/yaml_reader.h"
#include "base/fiber.h"
#include "base/file.h"
#include "base/file_descriptor.h"
#include "base/log.h"
#include "base/text.h"
#include "skiff/clusters/record.h"
#include "skiff/clusters/yaml_edit.h"

namespace skiff::clusters {
namespace {

struct SavedKubeconfig {
  std::string text;  // In UTF-8, without a byte-order mark.
  api::JsonObject content;
  api::FieldWarnings passed_over;
};

// With the line, where the text is YAML.
Error NoKubeconfigAt(const std::string& text, const std::string& field, std::string_view wrong) {
  const std::vector<api::Document> documents = api::ReadYamlDocuments(text, 1, true);
  return Fail(Reason::kBadRequest, "line {}: {} {}", documents.empty() ? 1 : documents[0].LineOf(field),
              field.empty() ? "a kubeconfig" : field, wrong);
}

Result<SavedKubeconfig> ParseSavedKubeconfig(std::string_view bytes) {
  SavedKubeconfig saved;
  std::string converted;
  saved.text = SKIFF_TRY(api::DecodeSavedText(bytes, converted));
  const api::Json content = SKIFF_TRY(api::ParseJsonOrYaml(saved.text, &saved.passed_over));
  if (content.is_null()) return saved;
  if (!content.is_object()) return NoKubeconfigAt(saved.text, "", "must be a mapping");
  if (const std::string_view kind = api::TextAt(content, "kind"); !kind.empty() && kind != "Config")
    return NoKubeconfigAt(saved.text, "kind", "must be Config");
  for (const char* key : {"clusters", "contexts", "users"}) {
    const api::Json* list = api::Find(content, key);
    if (list == nullptr || list->is_null()) continue;
    if (!list->is_array()) return NoKubeconfigAt(saved.text, key, "must be a list");
    for (size_t i = 0; i < list->get_array().size(); ++i) {
      const api::Json& entry = list->get_array()[i];
      if (!entry.is_object() && !entry.is_null())
        return NoKubeconfigAt(saved.text, fmt::format("{}[{}]", key, i), "must be a mapping");
    }
  }
  saved.content = content.get_object();
  return saved;
}

Result<SavedKubeconfig> ReadSavedKubeconfig(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored))
    return Fail(Reason::kBadRequest, "{} is not a regular file", path.string());
  const Result<std::string> bytes = ReadFile(path);
  if (bytes.Is(Reason::kNotFound)) return SavedKubeconfig();
  Result<SavedKubeconfig> saved = ParseSavedKubeconfig(SKIFF_TRY(bytes));
  if (!saved.ok()) return Within(path.string(), saved.error());
  return saved;
}

Result<std::string> ChangedText(const std::filesystem::path& path, const SavedKubeconfig& saved,
                                const api::JsonObject& wanted) {
  const bool json = Trim(saved.text).starts_with('{') && api::ParseJson(saved.text).ok();
  if (std::optional<std::string> edited = json ? std::nullopt : EditYaml(saved.text, wanted)) return *edited;
  if (!saved.passed_over.empty()) {
    return Fail(Reason::kBadRequest, "{} cannot be rewritten without loss: {}", path.string(), saved.passed_over[0]);
  }
  if (json) return IndentedJson(wanted);
  if (Contains(saved.text, '#')) log::Warning("{} had to be laid out afresh, without its comments", path.string());
  return api::YamlText(wanted);
}

// Where the links lead, even if nothing is there yet. The file was read, so they do not loop.
std::filesystem::path EndOfLinks(std::filesystem::path path) {
  std::error_code failure;
  while (std::filesystem::is_symlink(path, failure))
    path = path.parent_path() / std::filesystem::read_symlink(path, failure);
  return path;
}

Result<> ReplaceKeepingMode(const std::filesystem::path& path, std::string_view text) {
  struct stat before{};
  if (stat(path.c_str(), &before) != 0) return WritePrivateFile(path, text);
  if (access(path.c_str(), W_OK) != 0) return SystemError("cannot write " + path.string());
  SKIFF_TRY(WritePrivateFile(path, text));
  // The mode is for that group, so without it the file stays private.
  if (chown(path.c_str(), before.st_uid, before.st_gid) != 0 || chmod(path.c_str(), before.st_mode & ALLPERMS) != 0)
    log::Warning("{}", SystemError("cannot restore the owner and mode of " + path.string()).message);
  return {};
}

// As client-go has it, whoever creates this file holds the lock.
Result<> CreateLockFile(const std::filesystem::path& lock, Deadline give_up) {
  while (!FileDescriptor(open(lock.c_str(), O_CREAT | O_EXCL | O_CLOEXEC, 0)).is_open()) {
    if (errno != EEXIST) return SystemError("cannot create " + lock.string());
    if (After({}) >= give_up)
      return Fail(Reason::kConflict, "{} exists: remove it, unless another program is changing that kubeconfig",
                  lock.string());
    SleepUntil(After(std::chrono::milliseconds(5)));
  }
  return {};
}

Result<> ChangeLockedKubeconfig(const std::filesystem::path& path,
                                const std::function<Result<>(api::JsonObject&)>& change) {
  const SavedKubeconfig saved = SKIFF_TRY(ReadSavedKubeconfig(path));
  api::JsonObject wanted = saved.content;
  if (const Result<> changed = change(wanted); !changed.ok()) return Within(path.string(), changed.error());
  if (wanted == saved.content) return {};
  const std::string text = SKIFF_TRY(ChangedText(path, saved, wanted));
  return ReplaceKeepingMode(EndOfLinks(path), text);
}

}  // namespace

Result<api::JsonObject> ReadUsersKubeconfig(const std::filesystem::path& path) {
  return SKIFF_TRY(ReadSavedKubeconfig(path)).content;
}

Result<> ChangeUsersKubeconfig(const std::filesystem::path& path,
                               const std::function<Result<>(api::JsonObject&)>& change,
                               std::chrono::milliseconds patience_for_lock) {
  const std::filesystem::path lock = path.string() + ".lock";
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  SKIFF_TRY(CreateLockFile(lock, After(patience_for_lock)));
  Result<> outcome = ChangeLockedKubeconfig(path, change);
  std::filesystem::remove(lock, ignored);
  return outcome;
}

}  // namespace skiff::clusters
