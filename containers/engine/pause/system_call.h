#pragma once

#include <sys/syscall.h>

// What a C library would give the pause program: an entry point, which calls PauseMain, and system calls.

#if defined(__x86_64__)
asm(R"(
  .text
  .globl _start
_start:
  mov %rsp, %rdi
  call PauseMain
RawSystemCall:
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  syscall
  ret
)");
#elif defined(__aarch64__)
asm(R"(
  .text
  .globl _start
_start:
  mov x0, sp
  bl PauseMain
RawSystemCall:
  mov x8, x0
  mov x0, x1
  mov x1, x2
  mov x2, x3
  mov x3, x4
  mov x4, x5
  svc 0
  ret
)");
#else
#error "The pause program needs an entry point and a system call for this processor."
#endif

// A negative result is an error.
extern "C" long RawSystemCall(long number, long a, long b, long c, long d, long e);

namespace skiff::containers::pause_program {

inline long Word(long number) { return number; }
inline long Word(const void* pointer) { return reinterpret_cast<long>(pointer); }

template <typename A, typename B = long, typename C = long, typename D = long, typename E = long>
long Call(long number, A a, B b = 0, C c = 0, D d = 0, E e = 0) {
  return RawSystemCall(number, Word(a), Word(b), Word(c), Word(d), Word(e));
}

inline void Require(long outcome) {
  if (outcome < 0) Call(SYS_exit, -outcome);
}

}  // namespace skiff::containers::pause_program
