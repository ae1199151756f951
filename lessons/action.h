#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/json.h"
#include "client/client.h"
#include "client/controls.h"

// What a lesson's step or one of the dashboard's controls does, written as a small map whose one verb names its
// subject: {scale: deployment/web, replicas: 5}. docs/teaching.md lists the verbs.
namespace skiff::lessons {

class Webhook;
class Workbench;

// The other functions here need an action that has passed this.
Result<> CheckAction(const api::Json& action, const std::string& path);

// The fields of its manifest or patch that the kind does not have, each as a Mistake.
std::vector<Error> UnknownFieldsOfAction(const api::Json& action, const std::string& path);

// The shell command that does the same.
std::string CommandFor(const api::Json& action, const std::string& namespace_name);

struct Outcome {
  std::string command;
  std::string output;
  std::vector<std::string> warnings;
  std::string error;  // Why the cluster refused, if it did.
};

// Where actions take place.
struct Stage {
  client::Client& client;
  client::Controls& controls;
  std::string namespace_name;
  std::shared_ptr<Webhook> webhook;      // The last that an action started.
  std::shared_ptr<Workbench> workbench;  // Null outside a lesson that has one.
};

Outcome Perform(Stage& stage, const api::Json& action);

}  // namespace skiff::lessons
