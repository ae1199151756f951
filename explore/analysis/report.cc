#include "explore/analysis/report.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"

namespace skiff::explore {
namespace {

double Seconds(Duration duration) { return std::round(std::chrono::duration<double>(duration).count() * 1000) / 1000; }

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// Without the plans that differed, which are watched for all of the patience on purpose.
double SecondsAPlan(const Report& report) {
  Duration total{};
  int count = 0;
  const bool all_differed =
      std::ranges::all_of(report.trials, [](const Trial& trial) { return trial.verdict.has_value(); });
  for (const Trial& trial : report.trials) {
    if (trial.verdict && !all_differed) continue;
    total += trial.took;
    ++count;
  }
  return Seconds(total / std::max(count, 1));
}

double PrunedShare(const Report& report) {
  return report.pruned == 0 ? 0 : report.pruned / static_cast<double>(report.pruned + report.trials.size());
}

size_t NotReached(const Report& report) { return std::ranges::count(report.trials, false, &Trial::struck); }

std::string FindingMessage(const Trial& trial) {
  return WellFormed(fmt::format("{}\n{}", trial.plan.Text(), fmt::join(trial.finding->verdict.lines, "\n")));
}

std::string FindingText(const Trial& trial) {
  const Finding& finding = *trial.finding;
  const std::string story =
      fmt::format("{} after {}\n  Fault:   {}\n  Result:  {}", SymptomName(finding.verdict.symptom),
                  FaultName(trial.plan.fault), trial.plan.Text(), fmt::join(finding.verdict.lines, "\n           "));
  return fmt::format("{}\n  Replay:  {}\n", PrintableLines(story), finding.replay);
}

api::JsonArray FieldChangesJson(const Change& change, const Aliases& aliases) {
  const Fields before = FieldsOf(change.key.resource, change.before, aliases);
  const Fields after = FieldsOf(change.key.resource, change.after, aliases);
  Fields both = before;
  both.insert(after.begin(), after.end());
  api::JsonArray changes;
  for (const auto& [path, values] : both) {
    if (before.contains(path) && after.contains(path) && after.at(path) == values) continue;
    changes.push_back(api::JsonObject{{"path", PathText(path)},
                                      {"before", ValuesText(before, path, change.after.confidential)},
                                      {"after", ValuesText(after, path, change.after.confidential)}});
  }
  return changes;
}

std::string IdentityOfWrite(const api::Json& write) {
  return fmt::format("{} {} {} {} {}", api::TextAt(write, "by"), api::TextAt(write, "verb"),
                     api::TextAt(write, "object"), api::TextAt(write, "subresource"), api::IntegerAt(write, "count"));
}

std::string XmlText(std::string_view text) {
  std::string escaped;
  for (const char character : PrintableLines(text)) {
    if (Contains(std::string_view("<>&\"\n"), character)) {
      escaped += fmt::format("&#{};", static_cast<int>(character));
    } else {
      escaped += character;
    }
  }
  return escaped;
}

}  // namespace

size_t Report::findings() const {
  return std::ranges::count_if(trials, [](const Trial& trial) { return trial.finding.has_value(); });
}

api::Json WritesJson(const Recording& run, const Names& names, const Plan& plan) {
  constexpr size_t kMaxWrites = 500;  // A controller that is never quiet has no end of them.
  const std::vector<Moment> moments = MomentsOf(run, names);
  const Aliases aliases = names.AliasesIn(run);
  api::JsonArray writes;
  for (size_t i = 0; i < std::min(moments.size(), kMaxWrites); ++i) {
    const Change& change = run.changes[i];
    api::JsonObject write{{"seconds", Seconds(change.time)},
                          {"by", AuthorName(change.author)},
                          {"verb", change.verb},
                          {"object", moments[i].object.Text()},
                          {"subresource", change.subresource},
                          {"count", moments[i].count},
                          {"type", !change.before.bytes ? "ADDED"
                                   : change.after.bytes ? "MODIFIED"
                                                        : "DELETED"}};
    if (change.after.bytes && (change.before.bytes || change.author != Author::kCluster)) {
      write["changes"] = FieldChangesJson(change, aliases);
    }
    if (moments[i] == plan.moment) write["planned"] = true;
    writes.push_back(std::move(write));
  }
  return writes;
}

api::Json WithChanceMarked(api::Json writes, const std::vector<api::Json>& undisturbed) {
  std::map<std::string, std::vector<const api::JsonArray*>> usual_changes;
  for (const api::Json& run : undisturbed) {
    for (const api::Json& write : run.get_array()) {
      usual_changes[IdentityOfWrite(write)].push_back(&api::ArrayAt(write, "changes"));
    }
  }
  for (api::Json& write : writes.get_array()) {
    const std::vector<const api::JsonArray*>& usual = usual_changes[IdentityOfWrite(write)];
    if (!usual.empty() && usual.size() < undisturbed.size()) {
      write.get_object()["varies"] = "presence";
    } else if (std::ranges::any_of(usual, [&](const api::JsonArray* changes) { return *changes != *usual.front(); })) {
      write.get_object()["varies"] = "changes";
    }
  }
  return writes;
}

std::string ReportText(const Report& report) {
  if (report.trials.empty()) {
    return "No finding, but nothing was tried: undisturbed runs have no write at which these faults could strike.\n";
  }
  std::string text;
  for (const Trial& trial : report.trials) {
    if (trial.finding) text += FindingText(trial) + "\n";
  }
  for (const Trial& trial : report.trials) {
    if (!trial.unconfirmed || !trial.verdict) continue;
    text += fmt::format("{} differed once, but not when it was run again: {}\n", trial.plan.Name(),
                        PrintableLines(trial.verdict->lines.front()));
  }
  if (const size_t count = NotReached(report)) {
    text += fmt::format("In {} the write did not come, so nothing was injected.\n", Counted(count, "plan"));
  }
  text += fmt::format("{} in {}, after {:.1f} s.\n",
                      report.findings() == 0 ? "No finding" : Counted(report.findings(), "finding"),
                      Counted(report.trials.size(), "plan"), Seconds(report.took));
  return text + fmt::format("A plan took {:.2f} s and an undisturbed run {:.2f} s; {} pruned ({:.0f}%).\n",
                            SecondsAPlan(report), Seconds(report.undisturbed_run), report.pruned,
                            100 * PrunedShare(report));
}

std::string ReportJson(const Report& report) {
  api::JsonArray findings;
  api::JsonArray unconfirmed;
  for (const Trial& trial : report.trials) {
    if (trial.unconfirmed) unconfirmed.emplace_back(trial.plan.Name());
    if (!trial.finding) continue;
    const Finding& finding = *trial.finding;
    findings.push_back(api::JsonObject{
        {"plan", trial.plan.Name()},
        {"fault", FaultName(trial.plan.fault)},
        {"finding", SymptomName(finding.verdict.symptom)},
        {"objects", api::JsonArray(finding.verdict.objects.begin(), finding.verdict.objects.end())},
        {"message", FindingMessage(trial)},
        {"replay", WellFormed(finding.replay)},
        {"writes",
         api::JsonObject{{"disturbed", finding.disturbed_writes}, {"undisturbed", finding.undisturbed_writes}}}});
  }
  return api::JsonText(api::JsonObject{{"plans", report.trials.size()},
                                       {"pruned", report.pruned},
                                       {"seconds", Seconds(report.took)},
                                       {"secondsPerPlan", SecondsAPlan(report)},
                                       {"secondsUndisturbed", Seconds(report.undisturbed_run)},
                                       {"notReached", NotReached(report)},
                                       {"unconfirmed", std::move(unconfirmed)},
                                       {"findings", std::move(findings)}}) +
         "\n";
}

std::string ReportJunit(const Report& report) {
  std::string xml = fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuite name=\"skiff explore\" tests=\"{}\" failures=\"{}\" skipped=\"{}\" time=\"{}\">\n",
      report.trials.size(), report.findings(), NotReached(report), Seconds(report.took));
  for (const Trial& trial : report.trials) {
    xml += fmt::format(R"(  <testcase classname="{}" name="{}" time="{}">)", FaultName(trial.plan.fault),
                       trial.plan.Name(), Seconds(trial.took));
    if (trial.finding) {
      xml += fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", SymptomName(trial.finding->verdict.symptom),
                         XmlText(FindingMessage(trial)), XmlText(FindingText(trial)));
    } else if (!trial.struck) {
      xml += R"(<skipped message="the write did not come"/>)";
    }
    xml += "</testcase>\n";
  }
  return xml + "</testsuite>\n";
}

std::string PrintableLines(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(text, '\n')) lines.push_back(Printable(WellFormed(line)));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

}  // namespace skiff::explore
