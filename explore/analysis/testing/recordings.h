#pragma once

#include <string>
#include <string_view>

#include "api/codec.h"
#include "api/testing/json_literal.h"
#include "base/text.h"
#include "explore/analysis/masks.h"

namespace skiff::explore {

// Makes up a run that went well. Objects are named as "configmaps/web", and written in YAML's flow style.
class Story {
 public:
  Story() {
    run.struck = true;
    run.workload_status = 0;
    run.ended = std::chrono::seconds(10);
    run.last_quiet = run.ended;
  }

  // Creates or updates it.
  Story& Write(std::string_view name, std::string_view fields = "{}", Author author = Author::kController) {
    const api::Type type = api::TypeNamed("example.com/v1", "Thing");
    const ObjectKey key = KeyNamed(name);
    api::Json json = api::Flow(fields);
    json.as_object().emplace("metadata", api::JsonObject()).first->value().as_object()["name"] = key.name;
    const Object object{type, std::make_shared<const std::string>(api::FromJson(type, json).value()),
                        key.resource == "secrets"};
    AddAliases(object, run.aliases);
    Object& stored = run.objects[key];
    run.changes.push_back({author, stored.bytes ? "update" : "create", "", key, stored, object});
    run.changes.back().sent = true;
    stored = object;
    return *this;
  }

  Story& Delete(std::string_view name) {
    const ObjectKey key = KeyNamed(name);
    run.changes.push_back({Author::kController, "delete", "", key, run.objects.extract(key).mapped()});
    return *this;
  }

  static ObjectKey KeyNamed(std::string_view name) {
    return {std::string(Cut(name, '/').first), "default", std::string(Cut(name, '/').second)};
  }

  Recording run;
};

}  // namespace skiff::explore
