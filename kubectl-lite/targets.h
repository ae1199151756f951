#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"
#include "api/object.h"
#include "kubectl-lite/session.h"

// Which objects a command line means.
namespace skiff::lite {

inline constexpr Flag kAllNamespacesFlag{"all-namespaces", 'A', "", "In every namespace"};
inline constexpr Flag kSelectorFlag{"selector", 'l', "SELECTOR",
                                    "Only objects with these labels, such as app=web,tier!=db"};
inline constexpr Flag kFieldSelectorFlag{"field-selector", 0, "SELECTOR",
                                         "Only objects with these fields, such as status.phase=Running"};
inline constexpr Flag kAllFlag{"all", 0, "", "Every object of the type"};
inline constexpr Flag kIgnoreNotFoundFlag{"ignore-not-found", 0, "", "An object that is not there is no error"};
inline constexpr Flag kFilenameFlag{"filename", 'f', "PATH", "A file or folder of manifests, or - for standard input"};
inline constexpr Flag kRecursiveFlag{"recursive", 'R', "", "Read the folders within a folder too"};

// One object by name, or all of a resource that the selectors match.
struct Target {
  const api::Resource* resource;
  std::string namespace_name;
  std::string name;

  client::Request For(client::Verb verb) const;
  // A list or watch of just what this means, by the command's selectors.
  client::Request Matching(client::Verb verb, const Arguments& arguments) const;
};

struct Object {
  const api::Resource* resource;
  Bytes bytes;

  api::MetaView meta() const { return api::MetaView(*bytes); }
  api::Json ToJson() const;
  Target AsTarget() const;
  // Such as "deployment.apps/web".
  std::string Name() const;
};

// Such as "deployment.apps".
std::string QualifiedKind(const api::Resource& resource);

// By plural, singular, kind or short name, with or without ".group" or ".version.group"; or by category, which may
// give several.
Result<std::vector<const api::Resource*>> FindResources(Session& session, std::string_view word);
Result<const api::Resource*> FindResourceOfKind(Session& session, std::string_view api_version, std::string_view kind);

// Reads "TYPE[,TYPE...] [NAME...]" or "TYPE/NAME...", or else the manifests of --filename. Connects the session.
Result<std::vector<Target>> ReadTargets(Session& session, const std::vector<std::string>& words);
// The same, for a command that changes what it is given: a whole type needs --all or a selector.
Result<std::vector<Target>> ReadDefiniteTargets(Session& session, const std::vector<std::string>& words);

Result<std::vector<Object>> Fetch(Session& session, const Target& target);
// Reports each target that cannot be fetched and each object on which `act` fails, and goes on. Returns how many
// objects there were.
size_t ForEachObject(Session& session, const std::vector<Target>& targets,
                     const std::function<Result<>(const Object&)>& act);
// ForEachObject on ReadDefiniteTargets. An error if they match nothing.
Result<> ChangeEach(Session& session, const std::vector<std::string>& words,
                    const std::function<Result<>(const Object&)>& act);

// What kubectl says when a list is empty, unless the command has failed.
void ReportNothingFound(Session& session, const api::Resource& resource);

}  // namespace skiff::lite
