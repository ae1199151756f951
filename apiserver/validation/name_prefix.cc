#include "apiserver/validation/name_prefix.h"

#include "api/object.h"

namespace skiff::apiserver {

void ValidateNamePrefix(const Change& change, api::NameCheck check, const FieldPath& root) {
  const std::string& written = api::MetadataOf(*change.object).generate_name();
  if (written.empty() || (change.old != nullptr && written == api::MetadataOf(*change.old).generate_name())) return;
  std::string prefix = written;
  // More will follow the dash. Kubernetes masks two characters with one, so the longest name and a dash will do.
  if (prefix.size() > 1 && prefix.ends_with('-')) prefix.replace(prefix.size() - 2, 2, "a");
  const FieldPath at = root("metadata");
  if (const auto why = check(prefix); !why.empty()) at("generateName").Invalid(written, why);
}

}  // namespace skiff::apiserver
