#include "client/kubeconfig.h"

#include <optional>
#include <string_view>

#include "api/json.h"
#include "api/text/yaml.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"
#include "client/data_dir_state.h"
#include "client/loopback.h"

namespace skiff::client {
namespace {

struct KubeconfigFile {
  std::filesystem::path path;
  api::Json content;
};

// A cluster, user or context, and the file that its relative paths start from.
struct KubeconfigEntry {
  const api::Json* fields;
  const KubeconfigFile* file;

  std::string Text(std::string_view key) const { return std::string(api::TextAt(*fields, key)); }

  Result<std::string> FileNamedBy(std::string_view key) const {
    if (Text(key).empty()) return std::string();
    Result<std::string> content = ReadFile(file->path.parent_path() / Text(key));
    if (!content.ok()) return Within(fmt::format("{}: {}", file->path.string(), key), content.error());
    return content;
  }

  // From KEY-data, or else from the file that KEY names.
  Result<std::string> Pem(const std::string& key) const {
    const std::string encoded = Text(key + "-data");
    if (encoded.empty()) return FileNamedBy(key);
    if (!Text(key).empty())
      return Fail(Reason::kBadRequest, "{0}: {1}-data and {1} are both specified", file->path.string(), key);
    if (std::optional<std::string> pem = DecodeBase64(encoded)) return *pem;
    return Fail(Reason::kBadRequest, "{}: {}-data is not base64", file->path.string(), key);
  }
};

Result<KubeconfigFile> ReadKubeconfigFile(const std::filesystem::path& path) {
  const std::string text = SKIFF_TRY(ReadFile(path));
  Result<api::Json> content = api::ParseYaml(text);
  if (!content.ok()) return Within(path.string(), content.error());
  return KubeconfigFile{path, std::move(*content)};
}

Result<std::vector<KubeconfigFile>> ReadKubeconfigFiles(const std::string& path) {
  const std::string_view listed = EnvironmentText("KUBECONFIG");
  const std::string fallback = DefaultDataDir() / kKubeconfigFileName;
  std::vector<std::string_view> paths = {path};
  if (path.empty()) paths = listed.empty() ? std::vector<std::string_view>{fallback} : Split(listed, ':');

  std::vector<KubeconfigFile> files;
  for (const std::string_view candidate : paths) {
    Result<KubeconfigFile> file = ReadKubeconfigFile(candidate);
    if (!file.Is(Reason::kNotFound)) files.push_back(SKIFF_TRY(std::move(file)));
  }
  if (!files.empty()) return files;
  return Fail(Reason::kNotFound, "there is no kubeconfig at {}: start `skiff up`, or name one with --kubeconfig",
              fmt::join(paths, " or "));
}

// The first file that has an entry of this name wins.
Result<KubeconfigEntry> FindKubeconfigEntry(const std::vector<KubeconfigFile>& files, const std::string& what,
                                            std::string_view name) {
  for (const KubeconfigFile& file : files) {
    for (const api::Json& entry : api::ArrayAt(file.content, what + "s")) {
      const api::Json* fields = api::Find(entry, what);
      if (fields != nullptr && api::TextAt(entry, "name") == name) return KubeconfigEntry{fields, &file};
    }
  }
  return Fail(Reason::kBadRequest, "{} has no {} named \"{}\"", files.front().path.string(), what, name);
}

Result<> ReadKubeconfigCluster(const KubeconfigEntry& cluster, Kubeconfig& config) {
  config.server = cluster.Text("server");
  config.ca_pem = SKIFF_TRY(cluster.Pem("certificate-authority"));
  config.tls_server_name = cluster.Text("tls-server-name");
  config.insecure_skip_tls_verify = api::FlagAt(*cluster.fields, "insecure-skip-tls-verify");
  config.proxy_url = cluster.Text("proxy-url");
  if (config.insecure_skip_tls_verify && !config.ca_pem.empty()) {
    return Fail(Reason::kBadRequest, "{}: insecure-skip-tls-verify cannot be combined with a certificate authority",
                cluster.file->path.string());
  }
  if (!config.proxy_url.empty() && !config.proxy_url.starts_with("http://")) {
    return Fail(Reason::kNotImplemented, "{}: proxy-url must start with http://; no other kind of proxy is supported",
                cluster.file->path.string());
  }
  for (const api::Json& extension : api::ArrayAt(*cluster.fields, "extensions")) {
    if (api::TextAt(extension, "name") != "skiff") continue;
    config.grpc_address = api::TextAt(extension, "extension.grpcAddress");
    config.data_dir = api::TextAt(extension, "extension.dataDir");
  }
  return {};
}

Result<> ReadKubeconfigUser(const KubeconfigEntry& user, Kubeconfig& config) {
  // The file wins, since it is what gets renewed. The token stands in for a file that cannot be read.
  config.token = user.Text("token");
  const Result<std::string> renewed = user.FileNamedBy("tokenFile");
  if (!renewed.ok() && config.token.empty()) return renewed.error();
  if (renewed.ok() && !Trim(*renewed).empty()) config.token = Trim(*renewed);
  config.client_certificate_pem = SKIFF_TRY(user.Pem("client-certificate"));
  config.client_key_pem = SKIFF_TRY(user.Pem("client-key"));
  config.as_user = user.Text("as");
  for (const api::Json& group : api::ArrayAt(*user.fields, "as-groups")) {
    if (group.is_string()) config.as_groups.emplace_back(group.get_string());
  }
  config.as_uid = user.Text("as-uid");
  if (const api::Json* extra = api::Find(*user.fields, "as-user-extra"); extra != nullptr && extra->is_object()) {
    for (const auto& entry : extra->get_object()) {
      for (const api::Json& value : entry.value().is_array() ? entry.value().get_array() : api::JsonArray()) {
        if (value.is_string()) config.as_extra.emplace_back(entry.key(), value.get_string().c_str());
      }
    }
  }
  if (config.as_user.empty() && !(config.as_groups.empty() && config.as_uid.empty() && config.as_extra.empty()))
    return Fail(Reason::kBadRequest, "{}: as-groups, as-uid and as-user-extra need a user in as",
                user.file->path.string());
  if (!config.token.empty() || !config.client_certificate_pem.empty()) return {};
  for (const std::string_view method : {"exec", "auth-provider", "username"}) {
    const api::Json* setting = api::Find(*user.fields, method);
    if (setting == nullptr || setting->is_null()) continue;
    return Fail(Reason::kNotImplemented, "{}: the user signs in by \"{}\"; only tokens and certificates are supported",
                user.file->path.string(), method);
  }
  return {};
}

// Base64 and URLs need no quotes. All else is quoted as JSON, which YAML reads too.
void AppendKubeconfigField(std::string& out, std::string_view key, std::string_view value) {
  if (value.empty()) return;
  out += fmt::format("    {}: ", key);
  if (key.ends_with("-data") || key == "server") {
    out += value;
  } else {
    api::AppendJsonString(out, value);
  }
  out += '\n';
}

}  // namespace

Result<Kubeconfig> LoadKubeconfig(const std::string& path, const std::string& context) {
  const std::vector<KubeconfigFile> files = SKIFF_TRY(ReadKubeconfigFiles(path));
  std::string_view name = context;
  for (const KubeconfigFile& file : files) {
    if (name.empty()) name = api::TextAt(file.content, "current-context");
  }
  if (name.empty()) return Fail(Reason::kBadRequest, "{} has no current-context", files.front().path.string());

  const KubeconfigEntry chosen = SKIFF_TRY(FindKubeconfigEntry(files, "context", name));
  Kubeconfig config;
  config.namespace_name = chosen.Text("namespace");
  const KubeconfigEntry cluster = SKIFF_TRY(FindKubeconfigEntry(files, "cluster", chosen.Text("cluster")));
  if (const auto folder = DataDirOfKubeconfig(cluster.file->path); folder && !IsDataDirHeld(*folder)) {
    return Fail(Reason::kNotFound, "the cluster at {} is not running, and {} is left from its last run: start it again",
                cluster.Text("server"), cluster.file->path.string());
  }
  SKIFF_TRY(ReadKubeconfigCluster(cluster, config));
  if (chosen.Text("user").empty()) return config;
  const KubeconfigEntry user = SKIFF_TRY(FindKubeconfigEntry(files, "user", chosen.Text("user")));
  SKIFF_TRY(ReadKubeconfigUser(user, config));
  return config;
}

std::string KubeconfigText(const Kubeconfig& config) {
  std::string out = fmt::format(
      "apiVersion: v1\nkind: Config\ncurrent-context: {0}\nclusters:\n- name: {0}\n  cluster:\n", config.name);
  AppendKubeconfigField(out, "server", config.server);
  AppendKubeconfigField(out, "certificate-authority-data", EncodeBase64(config.ca_pem));
  AppendKubeconfigField(out, "tls-server-name", config.tls_server_name);
  if (config.insecure_skip_tls_verify) out += "    insecure-skip-tls-verify: true\n";
  AppendKubeconfigField(out, "proxy-url", config.proxy_url);
  // On one machine, compressing a reply takes longer than sending it.
  if (IsLoopback(config.server.substr(config.server.rfind('/') + 1))) out += "    disable-compression: true\n";
  if (!config.grpc_address.empty()) {
    out += "    extensions:\n    - name: skiff\n      extension:\n    ";
    AppendKubeconfigField(out, "grpcAddress", config.grpc_address);
    if (!config.data_dir.empty()) AppendKubeconfigField(out += "    ", "dataDir", config.data_dir);
  }
  out += fmt::format("contexts:\n- name: {0}\n  context:\n    cluster: {0}\n    user: {0}\n", config.name);
  AppendKubeconfigField(out, "namespace", config.namespace_name);
  out += fmt::format("users:\n- name: {}\n  user:\n", config.name);
  AppendKubeconfigField(out, "token", config.token);
  AppendKubeconfigField(out, "client-certificate-data", EncodeBase64(config.client_certificate_pem));
  AppendKubeconfigField(out, "client-key-data", EncodeBase64(config.client_key_pem));
  AppendKubeconfigField(out, "as", config.as_user);
  if (!config.as_groups.empty()) {
    out += fmt::format("    as-groups: {}\n",
                       api::JsonText(api::JsonArray(config.as_groups.begin(), config.as_groups.end())));
  }
  AppendKubeconfigField(out, "as-uid", config.as_uid);
  api::JsonObject extra;
  for (const auto& [key, value] : config.as_extra)
    extra.emplace(key, api::JsonArray()).first->value().as_array().emplace_back(value);
  if (!extra.empty()) out += fmt::format("    as-user-extra: {}\n", api::JsonText(extra));
  return out;
}

std::filesystem::path DefaultDataDir() {
  // The XDG specification has relative paths ignored.
  if (const std::filesystem::path state = EnvironmentText("XDG_STATE_HOME"); state.is_absolute())
    return state / "skiff";
  return HomeFolder() / ".local" / "state" / "skiff";
}

}  // namespace skiff::client
