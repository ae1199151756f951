#include "e2e/bench/usage.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>
#include <system_error>

#include "base/file.h"
#include "base/text.h"

namespace skiff::bench {
namespace {

constexpr double kBytesPerMib = 1 << 20;

struct ProcessEntry {
  std::string name;
  pid_t parent = 0;
  int64_t resident_pages = 0;
};

// Each /proc/PID/stat reads "PID (NAME) STATE PARENT ...", where the name may hold anything.
std::map<pid_t, ProcessEntry> ReadProcessTable() {
  std::map<pid_t, ProcessEntry> table;
  std::error_code failure;
  for (std::filesystem::directory_iterator next("/proc", failure), end; !failure && next != end;
       next.increment(failure)) {
    const std::optional<pid_t> pid = ParseInteger<pid_t>(next->path().filename().string());
    const std::string stat = pid ? ReadFile(next->path() / "stat").value_or("") : "";
    const size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos) continue;
    const size_t name_start = stat.find('(') + 1;
    const std::vector<std::string_view> fields = Split(std::string_view(stat).substr(name_end + 2), ' ');
    if (fields.size() < 22) continue;
    table[*pid] = {stat.substr(name_start, name_end - name_start), ParseInteger<pid_t>(fields[1]).value_or(0),
                   ParseInteger(fields[21]).value_or(0)};
  }
  return table;
}

// To the nanosecond, where /proc counts in hundredths of a second.
double CpuSecondsOf(pid_t pid) {
  clockid_t clock{};
  timespec spent{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &spent) != 0) return 0;
  return static_cast<double>(spent.tv_sec) + static_cast<double>(spent.tv_nsec) / 1e9;
}

}  // namespace

Usage UsageOf(const ServerProcesses& processes) {
  const std::map<pid_t, ProcessEntry> table = ReadProcessTable();
  const auto belongs = [&](pid_t pid) {
    while (!Contains(processes.roots, pid) && table.contains(pid)) pid = table.at(pid).parent;
    return Contains(processes.roots, pid);
  };
  Usage usage;
  for (const auto& [pid, entry] : table) {
    const std::string& name = entry.name;
    const auto is_named = [&name](const std::string& start) { return name.starts_with(start); };
    if (!belongs(pid) || std::any_of(processes.ignored.begin(), processes.ignored.end(), is_named)) continue;
    usage.cpu_seconds += CpuSecondsOf(pid);
    usage.resident_mib += static_cast<double>(entry.resident_pages * sysconf(_SC_PAGESIZE)) / kBytesPerMib;
  }
  return usage;
}

double MibOnDisk(const std::filesystem::path& folder) {
  uintmax_t bytes = 0;
  std::error_code failure;
  for (std::filesystem::recursive_directory_iterator next(folder, failure), end; !failure && next != end;
       next.increment(failure)) {
    std::error_code not_a_file;
    const uintmax_t size = next->file_size(not_a_file);
    if (!not_a_file) bytes += size;
  }
  return static_cast<double>(bytes) / kBytesPerMib;
}

}  // namespace skiff::bench
