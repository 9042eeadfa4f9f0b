struct Parcel {
  void *contents;
};

extern "C" void throw_if(bool condition, void *contents) {
  if (condition)
    throw Parcel{contents};
}
