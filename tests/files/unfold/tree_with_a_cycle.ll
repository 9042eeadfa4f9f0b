; A node that leads back to itself closes the recursion, though the number starts known.
; options: --passes propagate,specialize
; clones: 4
; check-not: switch
%node = type { i32, ptr, ptr }
@input = internal constant %node { i32 0, ptr null, ptr null }
@twice = internal constant %node { i32 1, ptr @input, ptr @input }
@thrice = internal constant %node { i32 1, ptr @twice, ptr @input }
@root = internal constant %node { i32 3, ptr @thrice, ptr @root }
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @walk(ptr %node, i32 %x) {
  %kind = load i32, ptr %node
  %left.at = getelementptr %node, ptr %node, i32 0, i32 1
  %right.at = getelementptr %node, ptr %node, i32 0, i32 2
  %left = load ptr, ptr %left.at
  %right = load ptr, ptr %right.at
  switch i32 %kind, label %input [ i32 1, label %sum i32 2, label %chain i32 3, label %if_small ]
input:
  ret i32 %x
sum:
  %a = call i32 @walk(ptr %left, i32 %x)
  %b = call i32 @walk(ptr %right, i32 %x)
  %total = add i32 %a, %b
  ret i32 %total
if_small:
  %small = icmp ult i32 %x, 100
  br i1 %small, label %chain, label %input
chain:
  %inner = call i32 @walk(ptr %left, i32 %x)
  %outer = call i32 @walk(ptr %right, i32 %inner)
  ret i32 %outer
}

define i32 @main(i32 %argc) {
  %r0 = call i32 @walk(ptr @root, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r0)
  %r1 = call i32 @walk(ptr @root, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1)
  ret i32 0
}
