#include "dashboard/endpoints.h"

#include <functional>
#include <mutex>

#include "api/codec.h"
#include "api/names.h"
#include "api/object.h"
#include "lessons/course.h"
#include "lessons/hold.h"
#include "lessons/shape.h"
#include "lessons/workbench.h"

namespace skiff::dashboard {
namespace {

// Pausing a controller or moving the clock is no write, so this is also how soon the page hears of it.
constexpr char kHistoryWait[] = "400ms";
constexpr int kWritesPerReply = 500;

template <typename Message>
std::string MessageJson(const Message& message) {
  return api::ToJsonText(api::TypeOf<Message>(), api::Encode(message));
}

template <typename Range, typename Convert>
api::JsonArray ListOf(const Range& items, const Convert& convert) {
  api::JsonArray list;
  for (const auto& item : items) list.emplace_back(convert(item));
  return list;
}

api::JsonArray TextList(const std::vector<std::string>& texts) { return ListOf(texts, std::identity()); }

api::JsonObject OutcomeJson(const lessons::Outcome& outcome) {
  return {{"command", outcome.command},
          {"output", outcome.output},
          {"warnings", TextList(outcome.warnings)},
          {"error", outcome.error}};
}

// Without the answer, and null until the step's goals have been reached.
api::Json QuestionJson(const lessons::Progress& progress) {
  if (progress.question.empty() || !progress.reached) return nullptr;
  return api::JsonObject{{"text", progress.question},
                         {"choices", ListOf(progress.choices, std::mem_fn(&lessons::Choice::text))},
                         {"chosen", progress.chosen ? static_cast<int64_t>(*progress.chosen) : -1},
                         {"correct", progress.answered()},
                         {"feedback", progress.chosen ? progress.choices[*progress.chosen].why : ""}};
}

api::Json WorkbenchJson(const lessons::Workbench* workbench) {
  if (!workbench) return nullptr;
  return api::JsonObject{{"files", workbench->Files()}, {"report", workbench->Report()}};
}

api::JsonObject ProgressJson(const lessons::Session& session) {
  const lessons::Lesson& lesson = session.lesson();
  const lessons::Progress& progress = session.progress();
  const auto goal_json = [](const lessons::GoalState& goal) {
    return api::JsonObject{{"says", goal.says}, {"met", goal.met}};
  };
  return {{"name", lesson.name},
          {"title", lesson.title},
          {"namespace", lesson.Namespace()},
          {"step", progress.step},
          {"steps", lesson.steps.size()},
          {"finished", progress.finished},
          {"heading", progress.heading},
          {"text", progress.text},
          {"commands", TextList(progress.commands)},
          {"hints", TextList(progress.hints)},
          {"outcomes", ListOf(progress.outcomes, OutcomeJson)},
          {"goals", ListOf(progress.goals, goal_json)},
          {"question", QuestionJson(progress)},
          {"done", progress.done()},
          {"then", progress.then},
          {"running", progress.running},
          {"trouble", progress.trouble},
          {"workbench", WorkbenchJson(session.workbench())}};
}

// Without a cluster there is no progress to show, but there are lessons.
Result<api::JsonObject> CourseJson(const std::filesystem::path& folder, client::Connection& cluster) {
  const lessons::Course course = SKIFF_TRY(lessons::LoadCourse(folder));
  lessons::Records records = lessons::ClearUpAbandonedLessons(cluster.client(), cluster.controls()).value_or({});
  const auto listing = [&](const lessons::Lesson& lesson) {
    const lessons::Record& record = records[lesson.name];
    const std::optional<size_t> step = lessons::StepLeftAt(lesson, record);
    return api::JsonObject{{"name", lesson.name},
                           {"title", lesson.title},
                           {"summary", lesson.summary},
                           {"minutes", lesson.minutes},
                           {"steps", lesson.steps.size()},
                           {"finished", record.finished},
                           {"step", step ? api::Json(*step) : api::Json()}};
  };
  return api::JsonObject{{"lessons", ListOf(course.lessons, listing)}, {"mistakes", TextList(course.Mistakes())}};
}

Result<std::string> NextWrites(client::Controls& controls, const net::Fields& query) {
  v1::HistoryRequest request;
  request.set_since(std::string(net::Parameter(query, "since").value_or("0")));
  request.set_objects(net::Parameter(query, "objects") != "false");
  request.set_limit(kWritesPerReply);
  if (net::Parameter(query, "wait") == "true") request.set_wait(kHistoryWait);
  const v1::History history = SKIFF_TRY(controls.History(request));
  const v1::ControlState state = SKIFF_TRY(controls.State());
  return fmt::format(R"({{"history":{},"controls":{}}})", MessageJson(history), MessageJson(state));
}

Result<> CheckOrders(const api::Json& body) {
  using lessons::Form;
  SKIFF_TRY(lessons::CheckShape(body, "", {{"namespace", Form::kText, true}, {"actions", Form::kList, true}}));
  const std::string_view problem = api::CheckDnsLabel(api::TextAt(body, "namespace"));
  if (!problem.empty()) return lessons::Mistake("namespace", problem);
  for (const api::Json& action : api::ArrayAt(body, "actions")) SKIFF_TRY(lessons::CheckAction(action, ""));
  return {};
}

Result<std::string> WordOrders(const api::Json& body) {
  SKIFF_TRY(CheckOrders(body));
  const std::string namespace_name(api::TextAt(body, "namespace"));
  const auto word = [&](const api::Json& action) { return lessons::CommandFor(action, namespace_name); };
  return api::JsonText(ListOf(api::ArrayAt(body, "actions"), word));
}

Result<std::string> PerformOrders(client::Connection& cluster, const api::Json& body) {
  SKIFF_TRY(CheckOrders(body));
  lessons::Stage stage{cluster.client(), cluster.controls(), std::string(api::TextAt(body, "namespace"))};
  api::JsonArray outcomes;
  for (const api::Json& action : api::ArrayAt(body, "actions")) {
    const lessons::Outcome outcome = lessons::Perform(stage, action);
    outcomes.emplace_back(OutcomeJson(outcome));
    if (!outcome.error.empty()) break;
  }
  return api::JsonText(outcomes);
}

}  // namespace

Result<std::unique_ptr<client::Connection>> ConnectAsDashboard(const client::Kubeconfig& kubeconfig) {
  return client::Connect(kubeconfig, "skiff-ui");
}

Endpoints::Endpoints(Options options, client::Kubeconfig kubeconfig, std::shared_ptr<client::Connection> cluster)
    : options_(std::move(options)), kubeconfig_(std::move(kubeconfig)), cluster_(std::move(cluster)) {}

Result<std::string> Endpoints::Answer(const net::HttpRequest& request) {
  constexpr std::string_view kLessonVerbs = "/api/lesson/";
  const std::shared_ptr<client::Connection> cluster = cluster_;
  const std::string& path = request.path;
  if (request.method == "GET") {
    if (path == "/api/objects") return Objects();
    if (path == "/api/history") return NextWrites(cluster->controls(), request.query);
    if (path == "/api/course") return api::JsonText(SKIFF_TRY(CourseJson(options_.lessons_dir, *cluster)));
    if (path == "/api/lessons") return api::JsonText(SKIFF_TRY(CourseJson(options_.lessons_dir, *cluster))["lessons"]);
    if (path == "/api/lesson") return Teach("check", {});
  } else if (request.method == "POST") {
    const api::Json body = SKIFF_TRY(api::ParseJson(request.body));
    if (path == "/api/commands") return WordOrders(body);
    if (path == "/api/actions") return PerformOrders(*cluster, body);
    if (path.starts_with(kLessonVerbs)) return Teach(path.substr(kLessonVerbs.size()), body);
  }
  return Fail(Reason::kNotFound, "there is no {} {}", request.method, path);
}

// The page asks for these whenever it has lost the cluster.
Result<std::string> Endpoints::Objects() {
  static const api::ResourceId kDrawn[] = {
      {"", "v1", "namespaces"},
      {"", "v1", "nodes"},
      {"", "v1", "pods"},
      {"", "v1", "services"},
      {"", "v1", "persistentvolumeclaims"},
      {"", "v1", "events"},
      {"apps", "v1", "deployments"},
      {"apps", "v1", "replicasets"},
      {"apps", "v1", "statefulsets"},
      {"apps", "v1", "daemonsets"},
      {"apps", "v1", "controllerrevisions"},
      {"batch", "v1", "jobs"},
      {"batch", "v1", "cronjobs"},
      {"autoscaling", "v2", "horizontalpodautoscalers"},
      {"policy", "v1", "poddisruptionbudgets"},
      {"storage.k8s.io", "v1", "storageclasses"},
  };
  FollowKubeconfig();
  const std::shared_ptr<client::Connection> cluster = cluster_;
  std::string objects;
  std::vector<int64_t> revisions;
  for (const api::ResourceId& resource : kDrawn) {
    client::Request request{client::Verb::kList, resource};
    if (resource.name == "events") request.list.field_selector = "type=Warning";
    const client::Response list = SKIFF_TRY(cluster->client().Do(std::move(request)));
    revisions.push_back(list.revision);
    for (const Bytes& item : list.items) {
      if (!objects.empty()) objects += ',';
      api::AppendJson(objects, list.type, api::WithoutManagedFields(*item));
    }
  }
  return fmt::format(R"({{"earliest":{},"latest":{},"objects":[{}]}})", revisions.front(), revisions.back(), objects);
}

void Endpoints::FollowKubeconfig() {
  const std::lock_guard lock(session_mutex_);
  const Result<client::Kubeconfig> latest = client::LoadKubeconfig(options_.kubeconfig_path);
  if (!latest.ok() || client::KubeconfigText(*latest) == client::KubeconfigText(kubeconfig_)) return;
  Result<std::unique_ptr<client::Connection>> moved = ConnectAsDashboard(*latest);
  if (!moved.ok()) return;
  session_.reset();
  kubeconfig_ = *latest;
  cluster_ = std::move(*moved);
}

Result<std::string> Endpoints::Teach(std::string_view verb, const api::Json& body) {
  const std::lock_guard lock(session_mutex_);
  SKIFF_TRY(Obey(verb, body));
  if (session_ && session_->progress().displaced) session_.reset();
  return session_ ? api::JsonText(ProgressJson(*session_)) : "null";
}

Result<> Endpoints::Obey(std::string_view verb, const api::Json& body) {
  if (verb == "start" || verb == "open") {
    if (verb == "open" && session_ && session_->lesson().name == api::TextAt(body, "name")) {
      SKIFF_TRY(session_->Check());
      if (!session_->progress().finished && !session_->progress().displaced) return {};
    }
    // Read afresh, so that a teacher sees an edit by pressing Reset.
    const lessons::Course course = SKIFF_TRY(lessons::LoadCourse(options_.lessons_dir));
    lessons::Lesson lesson = SKIFF_TRY(course.Find(api::TextAt(body, "name")));
    session_.reset();
    const auto begin = verb == "open" ? lessons::Session::Resume : lessons::Session::Start;
    session_ = SKIFF_TRY(begin(std::move(lesson), cluster_->client(), cluster_->controls()));
    return {};
  }
  if (verb == "leave") {
    session_.reset();
    return {};
  }
  if (verb == "check") return session_ ? session_->Check() : Result<>();
  if (!session_) return Fail(Reason::kConflict, "no lesson is under way");
  if (verb == "solve") return session_->Solve();
  if (verb == "answer") return session_->Answer(static_cast<size_t>(api::IntegerAt(body, "choice", -1)));
  if (verb == "next") return session_->Next();
  if (verb == "redo") return session_->Redo();
  return Fail(Reason::kNotFound, "a lesson cannot \"{}\"", verb);
}

}  // namespace skiff::dashboard
