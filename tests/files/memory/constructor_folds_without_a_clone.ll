; The caller knows what a constructor stored, whichever way the allocator is known.
; options: --allocator gc_* --max-clones 0
; clones: 0
; count: 4 call void @a()
; count: 1 call void %code()
declare ptr @malloc(i64)
declare noalias ptr @promised(i64)
declare ptr @kinded(i64) allockind("alloc,uninitialized")
declare ptr @gc_new(i64)
declare ptr @unknown(i64)
declare void @a()
declare void @collect()

define ptr @make(ptr %code) {
  %object = call ptr @malloc(i64 8)
  store ptr %code, ptr %object
  ret ptr %object
}

define void @user() {
  %p = call ptr @make(ptr @a)
  %q = call ptr @promised(i64 8)
  store ptr @a, ptr %q
  %r = call ptr @kinded(i64 8)
  store ptr @a, ptr %r
  %s = call ptr @gc_new(i64 8)
  store ptr @a, ptr %s
  %t = call ptr @unknown(i64 8)
  store ptr @a, ptr %t
  call void @collect()
  %f = load ptr, ptr %p
  call void %f()
  %g = load ptr, ptr %q
  call void %g()
  %h = load ptr, ptr %r
  call void %h()
  %i = load ptr, ptr %s
  call void %i()
  %code = load ptr, ptr %t
  call void %code()
  ret void
}
