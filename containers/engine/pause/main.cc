// The pause program: all that runs in a sandbox, the container that holds a pod's namespaces. To whoever connects to
// one of its two Unix sockets it hands a new TCP or UDP socket of its network namespace, so skiff reaches pods with no
// privilege and no route. Its arguments:
//
//   (none)               only that
//   route ADDRESS MASK   also sends that range to the local link, as a pod does with the Services' range
//   own ADDRESS MASK     also answers for that range, as the gateway does
//
// It also has tasks outside a sandbox, after which it ends with 0 or an errno:
//
//   probes               runs the commands of an exec probe
//   empty                removes all that is in a folder
//   share GROUP          gives a folder to a group
//
// Addresses are decimal numbers. It has no C library, so that its image is a few kilobytes inside skiff.

#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "containers/engine/pause/folders.h"
#include "containers/engine/pause/probes.h"

namespace {

// Structures are static throughout: clearing one on the stack would call memset.

using namespace skiff::containers::pause_program;

unsigned NumberIn(const char* decimal) {
  unsigned value = 0;
  for (; *decimal != '\0'; ++decimal) value = value * 10 + (*decimal - '0');
  return value;
}

void SetAddress(sockaddr& into, const char* decimal) {
  const unsigned value = NumberIn(decimal);
  into.sa_family = AF_INET;
  for (int i = 0; i < 4; ++i) into.sa_data[2 + i] = static_cast<char>(value >> (24 - 8 * i));
}

void RouteToLink(long socket, const char* address, const char* mask) {
  static char device[] = "eth0";
  static rtentry route;
  SetAddress(route.rt_dst, address);
  SetAddress(route.rt_genmask, mask);
  route.rt_flags = RTF_UP;
  route.rt_dev = device;
  Require(Call(SYS_ioctl, socket, SIOCADDRT, &route));
}

// Linux takes the whole subnet of a loopback address for its own.
void OwnRange(long socket, const char* address, const char* mask) {
  static ifreq request = {{"lo:1"}, {}};
  SetAddress(request.ifr_addr, address);
  Require(Call(SYS_ioctl, socket, SIOCSIFADDR, &request));
  SetAddress(request.ifr_netmask, mask);
  Require(Call(SYS_ioctl, socket, SIOCSIFNETMASK, &request));
}

// A pod that shares its process namespace leaves its orphans to this program.
void ReapOrphans() {
  static const long kIgnore[4] = {1};  // The kernel's sigaction, with SIG_IGN as its handler.
  Call(SYS_rt_sigaction, SIGCHLD, kIgnore, 0L, sizeof(long));
}

void Listen(const sockaddr_un& address, pollfd& watched) {
  const long listener = Call(SYS_socket, AF_UNIX, SOCK_STREAM);
  Call(SYS_umask, 0);  // A private folder above it guards the socket.
  Call(SYS_unlinkat, AT_FDCWD, address.sun_path);
  Require(Call(SYS_bind, listener, &address, sizeof address));
  Require(Call(SYS_listen, listener, SOMAXCONN));
  watched.fd = static_cast<int>(listener);
  watched.events = POLLIN;
}

void HandOverSocket(const pollfd& listener, long type) {
  if (listener.revents == 0) return;
  const long client = Call(SYS_accept, listener.fd);
  Require(client);
  static struct {
    size_t length = CMSG_LEN(sizeof(int));
    int level = SOL_SOCKET;
    int type = SCM_RIGHTS;
    int descriptor = 0;
  } rights;
  static char byte;
  static iovec content = {&byte, 1};
  static msghdr message;
  message.msg_iov = &content;
  message.msg_iovlen = 1;
  message.msg_control = &rights;
  message.msg_controllen = sizeof rights;
  rights.descriptor = static_cast<int>(Call(SYS_socket, AF_INET, type | SOCK_NONBLOCK));
  Call(SYS_sendmsg, client, &message, MSG_NOSIGNAL);
  Call(SYS_close, rights.descriptor);
  Call(SYS_close, client);
}

}  // namespace

// The stack holds the count of arguments, and then the arguments.
extern "C" [[noreturn]] void PauseMain(const char* const* stack) {
  const char* const* arguments = stack + 1;
  if (const long count = Word(stack[0]); count == 2 || count == 3) {
    if (arguments[1][0] == kRunProbes[0]) RunProbes(arguments + count + 1);
    if (arguments[1][0] == kEmptyFolder[0]) EmptyFolder();
    if (arguments[1][0] == kShareFolder[0]) ShareFolder(NumberIn(arguments[2]));
    Call(SYS_exit, 0);
  }
  if (Word(stack[0]) == 4) {
    const long socket = Call(SYS_socket, AF_INET, SOCK_DGRAM);
    (arguments[1][0] == 'r' ? RouteToLink : OwnRange)(socket, arguments[2], arguments[3]);
  }
  ReapOrphans();
  static const sockaddr_un kUdp = {AF_UNIX, "/run/skiff/udp"};
  static const sockaddr_un kTcp = {AF_UNIX, "/run/skiff/socket"};  // Last, since skiff waits for this one.
  static pollfd listeners[2];
  Listen(kUdp, listeners[0]);
  Listen(kTcp, listeners[1]);
  while (true) {
    if (Call(SYS_ppoll, listeners, 2) <= 0) continue;
    HandOverSocket(listeners[0], SOCK_DGRAM);
    HandOverSocket(listeners[1], SOCK_STREAM);
  }
}
