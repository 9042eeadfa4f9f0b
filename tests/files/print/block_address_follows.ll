; Promotion frees two numbers, so the blocks get new ones. Kept text must follow, but not its strings.
; options: --passes promote
; check: @table = constant [2 x ptr] [ptr blockaddress(@f, %3), ptr blockaddress( @"f" , %4 )]
; check: c"blockaddress(@f, %5)"
; check: select i1 %0, ptr blockaddress(@f, %3), ptr blockaddress(@f, %4)
; check: {{^}}3:
; check-next: ret i32 1
; check-next: 4:
@table = constant [2 x ptr] [ptr blockaddress(@f, %5), ptr blockaddress( @"f" , %6 )]
@text = constant [20 x i8] c"blockaddress(@f, %5)"

define i32 @f(i1 %0) {
  %2 = alloca i1
  store i1 %0, ptr %2
  %3 = load i1, ptr %2
  %4 = select i1 %3, ptr blockaddress(@f, %5), ptr blockaddress(@f, %6)
  indirectbr ptr %4, [label %5, label %6]
5:
  ret i32 1
6:
  ret i32 2
}
