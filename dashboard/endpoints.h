#pragma once

#include <memory>
#include <string>

#include "base/fiber.h"
#include "client/grpc/connection.h"
#include "dashboard/server.h"
#include "lessons/session.h"
#include "net/http/message.h"

namespace skiff::dashboard {

// What the page may ask, each answered in JSON from the cluster's public API. Calls must all run on one loop.
//
//   GET  /api/objects               every object that the page draws, and the revisions between which they were read
//   GET  /api/history?since=&wait=  the next writes, and the state of the test controls; objects=false is briefer
//   POST /api/commands, /api/actions   {namespace, actions}: words them, or performs them
//   GET  /api/course, /api/lessons     the lessons with the learner's progress; the first adds their files' mistakes
//   GET  /api/lesson                   the one under way, after checking its step
//   POST /api/lesson/VERB              open {name}, start {name}, solve, answer {choice}, next, redo, leave
class Endpoints {
 public:
  Endpoints(Options options, client::Kubeconfig kubeconfig, std::shared_ptr<client::Connection> cluster);

  Result<std::string> Answer(const net::HttpRequest& request);

 private:
  Result<std::string> Objects();
  void FollowKubeconfig();
  Result<std::string> Teach(std::string_view verb, const api::Json& body);
  Result<> Obey(std::string_view verb, const api::Json& body);

  const Options options_;
  client::Kubeconfig kubeconfig_;
  // A call that waits keeps a copy, since this is replaced when the cluster moves.
  std::shared_ptr<client::Connection> cluster_;
  FiberMutex session_mutex_;  // Also held to replace cluster_, which the session refers to.
  std::unique_ptr<lessons::Session> session_;
};

Result<std::unique_ptr<client::Connection>> ConnectAsDashboard(const client::Kubeconfig& kubeconfig);

}  // namespace skiff::dashboard
