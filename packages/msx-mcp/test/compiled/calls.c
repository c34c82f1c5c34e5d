/* Every way in which SDCC calls and returns. Each round runs the same instructions. */

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

/* The library is built for one convention, so the other is asked for function by function. */
#define CALLED __sdcccall(CONVENTION)

volatile int sink;
volatile long wide;
static jmp_buf recovery;

void note(int value) CALLED { sink = value; }

int four(int a, int b, char c, int d) CALLED { return a + b + c + d; }

int cleans_up(int a, int b, int c) CALLED __z88dk_callee { return a - b + c; }

long widened(long a, long b) CALLED { return a + b; }

int twice(int value) __z88dk_fastcall { return 2 * value; }

int far_away(int a, int b) CALLED __banked { return four(a, b, 1, 2); }

int with_locals(int seed) CALLED {
  volatile char buffer[90];
  buffer[seed] = seed;
  note(buffer[seed]);
  return buffer[seed];
}

int fibonacci(int n) CALLED { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int descends(int a, int b, int depth) CALLED { return depth ? descends(b, a, depth - 1) + 1 : a; }

void tail_call(int value) CALLED { note(value + 1); }

int add(int a, int b) CALLED { return a + b; }
int (*volatile operation)(int, int) CALLED;
void (*volatile action)(int) CALLED;

int applies(int (*function)(int, int) CALLED, int a, int b) CALLED { return function(a, b) + 1; }

void tail_pointer(int value) CALLED { action(value); }

int chooses(unsigned char key, int a, int b) CALLED {
  switch (key) {
  case 0: note(a);
  case 1: note(b);
  case 2: return a;
  case 3: note(3); break;
  case 4: return b;
  case 5: note(5); break;
  case 6: return 6;
  case 7: note(7); break;
  case 8: return a + b;
  }
  return 0;
}

int sum(int count, ...) CALLED {
  va_list values;
  int total = 0;
  va_start(values, count);
  while (count--) total += va_arg(values, int);
  va_end(values);
  return total;
}

void fails(int a, int b, int depth) CALLED {
  if (depth) fails(b, a, depth - 1);
  else longjmp(recovery, 1);
  note(a);
}

void fails_at_once(void) CALLED { longjmp(recovery, 2); }

int recovers(void) CALLED {
  int cause = setjmp(recovery);
  if (cause == 0) fails(1, 2, 2);
  if (cause == 1) fails_at_once();
  return cause;
}

void round(void) CALLED {
  wide = 100003;
  operation = add;
  action = note;
  note(four(1, 2, 3, 4));
  note(cleans_up(5, 6, 7));
  note(twice(far_away(8, 9)));
  note(with_locals(3));
  note(fibonacci(3));
  note(descends(1, 2, 2));
  tail_call(1);
  note(applies(operation, 2, 3));
  tail_pointer(4);
  note(chooses(0, 1, 2) + chooses(1, 1, 2) + chooses(5, 1, 2));
  note(sum(2, 10, 20));
  note(widened(wide * 7, wide) >> 3);
  note(sink % 5);
  note(strlen(sink ? "ab" : "c"));
  note(recovers());
}
