struct closure {
  long (*code)(long);
  long number;
};

static struct closure *kept;

void write_inner(struct closure *const *holder) { (*holder)->number = 70; }

void keep_inner(struct closure *const *holder) { kept = *holder; }

void write_kept(void) { kept->number = 80; }

void write_itself(struct closure *closure) { closure->number = 90; }
