#pragma once

// What POSIX has no call for. Another system needs its own platform_linux.cc.

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>

#include "base/result.h"

namespace skiff::platform {

// This program's file, with every link resolved.
Result<std::filesystem::path> ThisProgram();

int64_t ResidentBytes();
// What the C library's malloc has given out and not had back.
size_t AllocatedBytes();

// Has the calling thread wait while others have work.
void GiveWayToOtherThreads();
// Takes the next of these signals, which must be blocked.
siginfo_t WaitForSignal(const sigset_t& signals);
// Whether any thread of the process, or of a descendant, is running or waiting for the disk.
bool AnyThreadRunnable(pid_t process);
// Sends SIGTERM if the process is seen to hold an exclusive flock on the file, and says whether it did.
Result<bool> TerminateIfLocking(pid_t process, const std::filesystem::path& file);

// These two may be called between fork and exec.
void DieWithParentThread();
void CloseDescriptorsFrom(int first);

// These close on exec, even if another thread forks meanwhile. They fail as the system calls do, with -1 and errno.
int OpenPipe(int (&ends)[2]);
int OpenSocketPair(int (&ends)[2]);
int OpenNonblockingSocket(int family, int type);
int AcceptNonblockingSocket(int listener);

// Has the kernel end a TCP connection once what was sent has gone unacknowledged for so long.
void SetAcknowledgementTimeout(int socket, std::chrono::milliseconds timeout);

}  // namespace skiff::platform
