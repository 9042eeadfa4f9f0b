; Each step returns the next, directly or from a continuation. All of them reach the call, and not only the
; first, for which a test would mostly fail.
; options: --force --max-clones 0
; check: icmp eq ptr %code, @first
; count: 4 icmp eq ptr %code, @
%continuation = type { ptr, i32 }
@k = internal global ptr null
@trips = internal global i32 0

define internal ptr @first() {
  %trips = load i32, ptr @trips
  %is_done = icmp ugt i32 %trips, 5
  %next = select i1 %is_done, ptr @resume, ptr @again
  ret ptr %next
}

define internal ptr @again() {
  %trips = load i32, ptr @trips
  %more = add i32 %trips, 1
  store i32 %more, ptr @trips
  ret ptr @first
}

define internal ptr @resume() {
  %k = load ptr, ptr @k
  %field = getelementptr %continuation, ptr %k, i32 0, i32 0
  %next = load ptr, ptr %field
  ret ptr %next
}

define internal ptr @halt() {
  ret ptr null
}

define i32 @main() {
entry:
  %k = alloca %continuation
  %field = getelementptr %continuation, ptr %k, i32 0, i32 0
  store ptr @halt, ptr %field
  store ptr %k, ptr @k
  br label %loop
loop:
  %code = phi ptr [ @first, %entry ], [ %next, %loop ]
  %next = call ptr %code()
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %done
done:
  %trips = load i32, ptr @trips
  ret i32 %trips
}
