; Typed pointers and no layout. Slots are counted from where the object points, not from the table's start.
; llvm: 14 22
; check: icmp eq i32 (i8*, i32)* %f, @A.step
; check: call i32 @A.step(i8* %o, i32 %x)
; check: icmp eq i32 (i8*, i32)* %f, bitcast (i32 (%B*, i32)* @B.step to i32 (i8*, i32)*)
; check: call i32 %f(i8* %o, i32 %x)
; count: 2 icmp eq
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(i8*, ...)
%B = type { i8** }
@A.table = constant [3 x i8*] [i8* null, i8* bitcast (i32 (i8*, i32)* @other to i8*), i8* bitcast (i32 (i8*, i32)* @A.step to i8*)]
@B.table = constant [3 x i8*] [i8* null, i8* bitcast (i32 (i8*, i32)* @other to i8*), i8* bitcast (i32 (%B*, i32)* @B.step to i8*)]
@object = global i8** null

define i32 @other(i8* %this, i32 %x) {
  ret i32 0
}

define i32 @A.step(i8* %this, i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}

define i32 @B.step(%B* %this, i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

define i32 @run(i8* %o) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %x = phi i32 [ 1, %entry ], [ %y, %loop ]
  %header = bitcast i8* %o to i8***
  %table = load volatile i8**, i8*** %header
  %slot = getelementptr i8*, i8** %table, i32 1
  %code = load i8*, i8** %slot
  %f = bitcast i8* %code to i32 (i8*, i32)*
  %y = call i32 %f(i8* %o, i32 %x)
  %j = add i32 %i, 1
  %more = icmp ult i32 %j, 5
  br i1 %more, label %loop, label %done
done:
  ret i32 %y
}

define i32 @main() {
  %fmt = getelementptr [4 x i8], [4 x i8]* @fmt, i32 0, i32 0
  store i8** getelementptr ([3 x i8*], [3 x i8*]* @A.table, i32 0, i32 1), i8*** @object
  %a = call i32 @run(i8* bitcast (i8*** @object to i8*))
  call i32 (i8*, ...) @printf(i8* %fmt, i32 %a)
  store i8** getelementptr ([3 x i8*], [3 x i8*]* @B.table, i32 0, i32 1), i8*** @object
  %b = call i32 @run(i8* bitcast (i8*** @object to i8*))
  call i32 (i8*, ...) @printf(i8* %fmt, i32 %b)
  ret i32 0
}
