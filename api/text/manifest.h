#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "api/json.h"

namespace skiff::api {

// One object in a file, or the reason why that part of the file could not be read.
struct Document {
  int line = 1;  // Where it starts.
  // A JSON object. An error's message gives the line of the mistake, counted from the start of the file.
  Result<Json> object = Json();
  FieldWarnings warnings;                              // Keys that it repeats.
  std::map<std::string, int, std::less<>> lines = {};  // By field path.

  // The line of a field such as "spec.ports[0].name", "metadata.labels[app]" or `.spec.containers[name="app"].image`.
  // For one that is not there, the line of the nearest field around it that is.
  int LineOf(std::string_view path) const;
};

// Reads YAML documents or a stream of JSON values, however the file was saved: with a byte-order mark, in UTF-16, with
// CRLF. Empty documents are skipped, and a list (`kind: List`, or PodList and the like) gives its items. One bad
// document hides no others.
std::vector<Document> ReadManifest(std::string_view file);

}  // namespace skiff::api
