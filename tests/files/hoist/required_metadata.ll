; The back end of BPF needs each access's own type, and unknown metadata may matter as much. So only
; copies that agree on it merge.
; options: --passes hoist
; count: 1 !llvm.preserve.access.index !0
; count: 1 !llvm.preserve.access.index !1
; count: 2 load i32
; count: 2 store i32
; count: 1 !pcsections
%pair = type { i32, i32 }
declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32, i32) nounwind willreturn readnone
declare void @use(ptr, ptr, ptr, i32, i32)

define void @f(ptr %p) {
  %a = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%pair) %p, i32 1, i32 1), !llvm.preserve.access.index !0
  %b = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%pair) %p, i32 1, i32 1), !llvm.preserve.access.index !1
  %c = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype(%pair) %p, i32 1, i32 1), !llvm.preserve.access.index !0
  %before = load i32, ptr %p
  store i32 1, ptr %p, !pcsections !2
  %after = load i32, ptr %p
  store i32 1, ptr %p
  call void @use(ptr %a, ptr %b, ptr %c, i32 %before, i32 %after)
  ret void
}

!0 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 64)
!1 = !DIDerivedType(tag: DW_TAG_typedef, name: "Pair", baseType: !0)
!2 = !{!"watched"}
