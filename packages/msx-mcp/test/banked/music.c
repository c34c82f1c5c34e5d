extern volatile unsigned char ticks;

void music(void) __banked { ticks++; }
