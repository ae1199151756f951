#include "containers/pod/environment.h"

#include <cctype>
#include <optional>
#include <utility>

#include "base/text.h"

namespace skiff::containers {
namespace {

std::string VariableName(std::string name) {
  for (char& c : name) c = c == '-' ? '_' : static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return name;
}

// Kubernetes' own variables, and those of Docker's links.
void AddServiceVariables(const core::v1::Service& service, KeyValues& variables) {
  const std::string name = VariableName(service.metadata().name());
  const std::string& address = service.spec().cluster_ip();
  variables[name + "_SERVICE_HOST"] = address;
  for (const core::v1::ServicePort& port : service.spec().ports()) {
    const std::string number = std::to_string(port.port());
    const std::string url = fmt::format("{}://{}:{}", Lower(port.protocol()), address, number);
    const std::string link = fmt::format("{}_PORT_{}_{}", name, number, port.protocol());
    variables.insert({{name + "_SERVICE_PORT", number},
                      {name + "_PORT", url},
                      {link, url},
                      {link + "_PROTO", Lower(port.protocol())},
                      {link + "_PORT", number},
                      {link + "_ADDR", address}});
    if (!port.name().empty()) variables[name + "_SERVICE_PORT_" + VariableName(port.name())] = number;
  }
}

template <typename Source>
Result<> AddEveryKey(const DataReader& reader, DataKind kind, const Source& source, const std::string& prefix,
                     KeyValues& variables) {
  const KeyValues data = SKIFF_TRY(ReadData(reader, kind, source.local_object_reference().name(), source.optional()));
  for (const auto& [key, value] : data) variables[prefix + key] = value;
  return {};
}

template <typename Selector>
Result<std::optional<std::string>> SelectedKey(const DataReader& reader, DataKind kind, const Selector& selector) {
  const std::string& name = selector.local_object_reference().name();
  const KeyValues data = SKIFF_TRY(ReadData(reader, kind, name, selector.optional()));
  if (const auto found = data.find(selector.key()); found != data.end()) return found->second;
  if (selector.optional()) return std::nullopt;
  return MissingKey(kind, name, selector.key());
}

Result<std::optional<std::string>> ReferencedValue(const core::v1::Pod& pod, std::string_view container,
                                                   const core::v1::EnvVarSource& source, const DataReader& reader) {
  if (source.has_config_map_key_ref()) return SelectedKey(reader, DataKind::kConfigMap, source.config_map_key_ref());
  if (source.has_secret_key_ref()) return SelectedKey(reader, DataKind::kSecret, source.secret_key_ref());
  if (source.has_field_ref()) return SKIFF_TRY(PodField(pod, source.field_ref().field_path()));
  if (source.has_resource_field_ref()) return SKIFF_TRY(ResourceField(pod, container, source.resource_field_ref()));
  return std::nullopt;
}

}  // namespace

Result<KeyValues> BuildEnvironment(const core::v1::Pod& pod, const core::v1::Container& container,
                                   const DataReader& reader, const ServiceList& services) {
  KeyValues variables;
  const bool links = !pod.spec().has_enable_service_links() || pod.spec().enable_service_links();
  for (const auto& service : services) {
    const bool linked = links && service->metadata().namespace_() == pod.metadata().namespace_();
    if (HasClusterIp(*service) && (linked || IsApiServerService(*service))) AddServiceVariables(*service, variables);
  }
  for (const core::v1::EnvFromSource& source : container.env_from()) {
    SKIFF_TRY(source.has_secret_ref()
                  ? AddEveryKey(reader, DataKind::kSecret, source.secret_ref(), source.prefix(), variables)
                  : AddEveryKey(reader, DataKind::kConfigMap, source.config_map_ref(), source.prefix(), variables));
  }
  for (const core::v1::EnvVar& variable : container.env()) {
    std::optional<std::string> value = ExpandVariables(variable.value(), variables);
    if (variable.has_value_from())
      value = SKIFF_TRY(ReferencedValue(pod, container.name(), variable.value_from(), reader));
    if (value) variables[variable.name()] = std::move(*value);
  }
  for (const auto& [name, value] : variables) {
    // The runtime's own complaint would quote the value, which may be a secret.
    if (value.find('\0') != std::string::npos) return Fail(Reason::kInvalid, "variable {} holds a zero byte", name);
  }
  return variables;
}

std::string ExpandVariables(std::string_view text, const KeyValues& variables) {
  std::string expanded;
  while (!text.empty()) {
    const size_t close = text.starts_with("$(") ? text.find(')') : std::string_view::npos;
    if (close == std::string_view::npos) {
      expanded += text.front();
      text.remove_prefix(text.starts_with("$$") ? 2 : 1);
      continue;
    }
    const auto found = variables.find(text.substr(2, close - 2));
    expanded += found == variables.end() ? text.substr(0, close + 1) : found->second;
    text.remove_prefix(close + 1);
  }
  return expanded;
}

}  // namespace skiff::containers
