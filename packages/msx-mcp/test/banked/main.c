void one(void) __banked;
void two(void) __banked;

volatile unsigned char score, ticks, rounds;

/* Its buffer is never written, so it holds the return addresses of earlier calls. */
void add(unsigned char points, unsigned int unused, unsigned char times) {
  volatile unsigned char buffer[21];
  (void)unused;
  buffer[20] = points;
  while (times--) score += buffer[20];
}

void wait(void) {
  unsigned char before = ticks;
  while (ticks == before) {}
}

void main(void) {
  for (;;) {
    one();
    two();
  }
}
