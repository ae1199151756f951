#include "containers/pod/keyring.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace skiff::containers {
namespace {

// "https://registry.example/v2/team" is "registry.example/team".
std::string NormalRegistryKey(std::string_view key) {
  if (key.starts_with("https://") || key.starts_with("http://")) key.remove_prefix(key.find('/') + 2);
  auto [host, path] = Cut(key, '/');
  if (path.starts_with("v1/") || path.starts_with("v2/")) path.remove_prefix(3);
  return path.empty() ? std::string(host) : fmt::format("{}/{}", host, path);
}

// "nginx:1" is "docker.io/library/nginx".
std::string RepositoryOf(std::string_view image) {
  image = Cut(image, '@').first;
  image = image.substr(0, image.find(':', image.rfind('/') + 1));
  const auto [first, rest] = Cut(image, '/');
  const bool names_host =
      !rest.empty() && (first == "localhost" || first.find_first_of(".:") != std::string_view::npos);
  if (names_host && first != "docker.io" && first != "index.docker.io") return std::string(image);
  const std::string_view path = names_host ? rest : image;
  return fmt::format("docker.io/{}{}", path.find('/') == std::string_view::npos ? "library/" : "", path);
}

// Each label of the key's host is a pattern for one label, the ports are equal, and its path is a prefix.
bool KeyCovers(std::string_view key, std::string_view repository) {
  const auto [key_address, key_path] = Cut(key, '/');
  const auto [address, path] = Cut(repository, '/');
  const auto [key_host, key_port] = Cut(key_address, ':');
  const auto [host, port] = Cut(address, ':');
  const auto matches = [](std::string_view pattern, std::string_view label) {
    return fnmatch(std::string(pattern).c_str(), std::string(label).c_str(), 0) == 0;
  };
  return key_port == port && path.starts_with(key_path) &&
         std::ranges::equal(Split(key_host, '.'), Split(host, '.'), matches);
}

// "auth" overrides the other two fields, and may lack its padding.
std::optional<RegistryLogin> LoginIn(const api::Json& entry) {
  std::string auth(Trim(api::TextAt(entry, "auth")));
  if (auth.empty())
    return RegistryLogin{std::string(api::TextAt(entry, "username")), std::string(api::TextAt(entry, "password"))};
  std::erase_if(auth, [](char c) { return c == '\n' || c == '\r'; });
  auth.resize((auth.size() + 3) / 4 * 4, '=');
  const std::string pair = DecodeBase64(auth).value_or("");
  if (pair.find(':') == std::string::npos) return std::nullopt;
  const auto [username, password] = Cut(pair, ':');
  return RegistryLogin{std::string(username), std::string(password)};
}

}  // namespace

Result<> Keyring::Add(const core::v1::Secret& secret) {
  const bool legacy = secret.type() == "kubernetes.io/dockercfg";
  if (!legacy && secret.type() != "kubernetes.io/dockerconfigjson") return {};
  const auto data = secret.data().find(legacy ? ".dockercfg" : ".dockerconfigjson");
  const api::Json config = data == secret.data().end() ? nullptr : api::ParseJson(data->second).value_or(nullptr);
  const api::Json* entries = legacy ? &config : api::Find(config, "auths");
  const std::string& name = secret.metadata().name();
  if (entries == nullptr || !entries->is_object())
    return Fail(Reason::kInvalid, "the secret {} names no registry", name);
  Result<> outcome;
  for (const auto& entry : entries->get_object()) {
    if (const std::optional<RegistryLogin> login = LoginIn(entry.value())) {
      logins_.emplace(NormalRegistryKey(entry.key()), *login);
    } else {
      outcome = Fail(Reason::kInvalid, "the secret {} has an auth that is not USERNAME:PASSWORD in base64", name);
    }
  }
  return outcome;
}

std::vector<RegistryLogin> Keyring::LoginsFor(std::string_view image) const {
  const std::string repository = RepositoryOf(image);
  std::vector<RegistryLogin> found;
  for (const auto& [key, login] : logins_) {
    if (KeyCovers(key, repository)) found.push_back(login);
  }
  if (!found.empty() || !repository.starts_with("docker.io/")) return found;
  for (const auto& [key, login] : logins_) {
    if (key == "index.docker.io") found.push_back(login);
  }
  return found;
}

}  // namespace skiff::containers
