struct closure {
  long (*code)(long);
  long number;
};

static struct closure *kept;

void remember(struct closure *closure) { kept = closure; }

void meddle(void) { kept->number = 70; }
