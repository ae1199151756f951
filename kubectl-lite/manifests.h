#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "api/text/manifest.h"
#include "kubectl-lite/targets.h"

namespace skiff::lite {

inline constexpr Flag kValidateFlag{"validate", 0, "strict|warn|ignore|true|false",
                                    "What an unknown or repeated field gets", "strict"};

// One object in a file.
struct Manifest {
  std::string_view file;
  const api::Document& document;
  Target target;

  const api::Json& json() const { return *document.object; }

  // A request with the object as its body, under --validate.
  Result<client::Request> Carried(Session& session, client::Verb verb) const;

  // "FILE:LINE: message", at the line of this field.
  Error Mistake(std::string_view field, std::string_view message) const;
  // An error from the server, with each field that it names at its line.
  Error Locate(const Error& error) const;
};

// Calls `act` on each object in the files of --filename that --selector matches. Whatever cannot be read, and
// whatever `act` fails on, is reported, and the rest go on. Connects the session.
Result<> ForEachManifest(Session& session, const std::function<Result<>(const Manifest&)>& act);

}  // namespace skiff::lite
