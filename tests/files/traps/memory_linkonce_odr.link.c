struct closure {
  long (*code)(long);
  long number;
};

long peek(const long *number) { return *number; }

void store_both(long *number) { *number = 60; }

void hook(struct closure *closure) { closure->number = 80; }
