; Above the switch, the call would no longer be the last thing that @f does.
; options: --passes hoist
; unchanged
define i32 @f(i32 %n, i32 %fewer) nounwind willreturn readnone {
entry:
  switch i32 %n, label %odd [ i32 2, label %even ]
odd:
  %a = call i32 @f(i32 %fewer, i32 %n)
  %sum = add i32 %a, %n
  ret i32 %sum
even:
  %b = call i32 @f(i32 %fewer, i32 %n)
  ret i32 %b
}
