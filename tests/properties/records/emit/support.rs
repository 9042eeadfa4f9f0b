//! The fixed types, declarations and functions. A program gets those that it names.

pub const TYPES: &str = "\
%data = type { i64, i32, i16, i8, i8, [2 x i32] }
%table = type { CODE, CODE }
%record = type { CODE, i64, %table*, %record*, %record*, %data }
%head = type { CODE, i64, %table* }
%wrapped = type { i64, %record }
%twins = type { %record, %record }
";

/// Each names only those after it.
pub const DEFINITIONS: [&str; 23] = [
    "define internal noalias %record* @make(CODE %code, i64 %boxed, %table* %methods, %record* %next, i64 %a, i32 %b) {
entry:
  %bytes = call i8* @malloc(i64 64)
  %failed = icmp eq i8* %bytes, null
  br i1 %failed, label %none, label %some
none:
  ret %record* null
some:
  %r = bitcast i8* %bytes to %record*
  call void @fill(%record* %r, CODE %code, i64 %boxed, %table* %methods, %record* %next, i64 %a, i32 %b)
  ret %record* %r
}",
    "define internal void @fill(%record* %r, CODE %code, i64 %boxed, %table* %methods, %record* %next, i64 %a, i32 %b) {
  %to.code = getelementptr %record, %record* %r, i32 0, i32 0
  store CODE %code, CODE* %to.code
  %to.boxed = getelementptr %record, %record* %r, i32 0, i32 1
  store i64 %boxed, i64* %to.boxed
  %to.table = getelementptr %record, %record* %r, i32 0, i32 2
  store %table* %methods, %table** %to.table
  %to.next = getelementptr %record, %record* %r, i32 0, i32 3
  store %record* %next, %record** %to.next
  %to.other = getelementptr %record, %record* %r, i32 0, i32 4
  store %record* null, %record** %to.other
  %to.data = getelementptr %record, %record* %r, i32 0, i32 5
  store %data { i64 0, i32 0, i16 21, i8 22, i8 23, [2 x i32] [i32 24, i32 25] }, %data* %to.data
  %to.a = getelementptr %data, %data* %to.data, i32 0, i32 0
  store i64 %a, i64* %to.a
  %to.b = getelementptr %data, %data* %to.data, i32 0, i32 1
  store i32 %b, i32* %to.b
  ret void
}",
    "define internal i64 @digest(%record* %r) {
  %at.a = getelementptr %record, %record* %r, i32 0, i32 5, i32 0
  %at.b = getelementptr i64, i64* %at.a, i32 1
  %at.c = getelementptr i64, i64* %at.a, i32 2
  %a = load i64, i64* %at.a
  %b = load i64, i64* %at.b
  %c = load i64, i64* %at.c
  %a3 = mul i64 %a, 1000003
  %ab = add i64 %a3, %b
  %ab3 = mul i64 %ab, 1000003
  %abc = add i64 %ab3, %c
  ret i64 %abc
}",
    "define internal i32 @peek(i32* %p) {\n  %v = load i32, i32* %p\n  ret i32 %v\n}",
    "define internal void @poke(i32* %p, i32 %v) {\n  store i32 %v, i32* %p\n  ret void\n}",
    "define internal %record* @pass(%record* %r) {\n  ret %record* %r\n}",
    "@kept = internal global %record* @spare",
    "@word = internal global i64 ptrtoint (%record* @spare to i64)",
    "@spare = internal global %record { CODE @same, i64 ptrtoint (CODE @same to i64), %table* @plain, \
     %record* @spare, %record* null, %data zeroinitializer }",
    "@plain = internal global %table { CODE @same, CODE @same }",
    "define internal i64 @same(%record* %r, i64 %n) {\n  ret i64 %n\n}",
    "@zero = internal global i64 0",
    "@format = private constant [6 x i8] c\"%lld\\0A\\00\"\ndeclare i32 @printf(i8*, ...)",
    "declare noalias i8* @malloc(i64)",
    "declare noalias i8* @calloc(i64, i64)",
    "declare noalias i8* @realloc(i8*, i64)",
    "declare void @free(i8*)",
    "declare void @abort() noreturn",
    "declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)",
    "declare void @llvm.memmove.p0i8.p0i8.i64(i8*, i8*, i64, i1)",
    "declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)",
    "declare void @llvm.lifetime.start.p0i8(i64, i8*)",
    "declare void @llvm.lifetime.end.p0i8(i64, i8*)",
];

pub fn name_in(definition: &str) -> &str {
    let from_name = &definition[definition.find('@').expect("a definition has a name")..];
    from_name.split([' ', '(']).next().expect("a split gives a part")
}
