; Each helper's slot is small, but together they would make every frame large. Four fit.
; options: --force --passes specialize
; check: define internal void @run.spec.
; check-next: alloca [64 x i8]
; check-next: alloca [64 x i8]
; check-next: alloca [64 x i8]
; check-next: alloca [64 x i8]
; check-not: alloca
; check: define
@code = internal constant [8 x i8] c"\01\02\03\04\05\06\07\00"
declare void @use(ptr)
declare i1 @more()

define internal ptr @step1(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define internal ptr @step2(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define internal ptr @step3(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define internal ptr @step4(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define internal ptr @step5(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define internal ptr @step6(ptr %pc) {
  %slot = alloca [64 x i8]
  call void @use(ptr %slot)
  %next = getelementptr i8, ptr %pc, i64 1
  ret ptr %next
}

define void @run(ptr %code) {
entry:
  br label %loop
loop:
  %pc = phi ptr [ %code, %entry ], [ %after, %nest ], [ %p1, %op1 ], [ %p2, %op2 ], [ %p3, %op3 ], [ %p4, %op4 ], [ %p5, %op5 ], [ %p6, %op6 ]
  %op = load i8, ptr %pc
  switch i8 %op, label %halt [
    i8 1, label %op1
    i8 2, label %op2
    i8 3, label %op3
    i8 4, label %op4
    i8 5, label %op5
    i8 6, label %op6
    i8 7, label %test
  ]
op1:
  %p1 = call ptr @step1(ptr %pc)
  br label %loop
op2:
  %p2 = call ptr @step2(ptr %pc)
  br label %loop
op3:
  %p3 = call ptr @step3(ptr %pc)
  br label %loop
op4:
  %p4 = call ptr @step4(ptr %pc)
  br label %loop
op5:
  %p5 = call ptr @step5(ptr %pc)
  br label %loop
op6:
  %p6 = call ptr @step6(ptr %pc)
  br label %loop
test:
  %goes_on = call i1 @more()
  br i1 %goes_on, label %nest, label %halt
nest:
  call void @run(ptr %code)
  call void @use(ptr null)
  %after = getelementptr i8, ptr %pc, i64 1
  br label %loop
halt:
  ret void
}

define void @user() {
  call void @run(ptr @code)
  ret void
}
