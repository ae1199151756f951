#pragma once

#include <google/protobuf/arena.h>

#include <optional>
#include <string>
#include <string_view>

#include "apiserver/observe/audit.h"
#include "apiserver/registry/registry.h"

namespace skiff::apiserver {

// One try at changing one object, from reading it to committing. What writes and deletions share.
class Attempt {
 public:
  // The answer; or nothing if another write got there first, and the request should be tried again.
  using Outcome = Result<std::optional<client::Response>>;

  // Runs `body` on a new attempt until one of them is not overtaken. Someone wins each round, so only a writer that is
  // far slower than a busy rival runs out of patience.
  static Result<client::Response> UntilCommitted(Registry& registry, Call& call, const Kind& kind,
                                                 const std::function<Outcome(Attempt&)>& body,
                                                 Duration patience = std::chrono::seconds(30));

  Registry& registry() const { return change_.registry; }
  Call& call() const { return change_.call; }
  const Kind& kind() const { return kind_; }
  Change& change() { return change_; }

  // Reads the object that the call names, if there is one, as the old side of the change.
  Result<> Load();
  Result<> LoadExisting();
  // For a verb other than create that may create all the same.
  Result<> LoadOrPermitCreation();
  bool exists() const { return record_ != nullptr; }
  bool stored_stale() const { return kind_.strategy->StoredStale(record_->value); }
  // Its bytes in the kind's version. Empty if it does not exist.
  std::string_view live() const { return live_ ? *live_ : std::string_view(); }

  // A message that lives as long as the attempt.
  api::Message* Parse(std::string_view object);
  // What Parse was last given. Encoding a message is quicker where it is still the same as canonical bytes.
  std::string_view parsed() const { return parsed_; }
  // The message that Load parsed, for a caller that has no more use for it as it was.
  api::Message& loaded() { return *loaded_; }

  Result<> RunMutatingAdmission();
  Result<> RunValidatingAdmission();

  // These end the attempt. On a dry run they answer as if they had written.
  Outcome Keep() const;
  Outcome Store(std::string object);
  Outcome Remove(std::string_view last_state);

 private:
  Attempt(Registry& registry, Call& call, const Kind& kind);

  client::Response Unstored(std::string object) const;
  Result<storage::Event> Commit(std::string key, std::optional<std::string> value);

  const Kind& kind_;
  google::protobuf::Arena arena_;
  Change change_;
  const storage::Revision read_at_;
  storage::RecordPtr record_;
  Bytes live_;
  api::Message* loaded_ = nullptr;
  std::string parsed_;
};

// Whether nothing keeps an object that has been asked to go.
bool FreeToGo(const Kind& kind, const api::Message& object);

}  // namespace skiff::apiserver
