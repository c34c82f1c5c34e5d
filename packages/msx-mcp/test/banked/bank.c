/* Compiled for each of banks 1 and 2, so that both have the same call at the same address. */
void three(void) __banked;
extern volatile unsigned char rounds;

void NAME(void) __banked {
  three();
  rounds++;
}

const unsigned char MARK[] = {BANK, BANK, BANK};
