void add(unsigned char points, unsigned int unused, unsigned char times);
void wait(void);

void three(void) __banked {
  add(5, 0, 1);
  wait();
  add(1, 0, 1);
}
