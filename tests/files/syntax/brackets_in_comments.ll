; Brackets and quotes in comments, strings and names do not end an item.
; command: fmt
; llvm: 22
; check: define { i8 } @"}"(i8 %")") prefix { i8 } { i8 1 } {
; check-next: %"{;" = insertvalue { i8 } poison, i8 %")", 0
; check: declare void @after()
define {i8} @"}"(i8 %")" /* ) " */) prefix {i8} {i8 1} { ; } "
  %"{;" = insertvalue {i8} poison, i8 %")", 0 /* } ;
  define */ ret {i8} %"{;"
}declare void @after()
!0 = !{!"!9 } @gone" ; !9 @gone }
}
