; A box that is passed as an integer with a tag becomes values. One that is passed with two tags, or whose tag is read, stays.
; options: --passes shrink
; count: 2 call ptr @malloc
; check: define internal i64 @open(i64 %0)
target datalayout = "e-i64:64"

declare noalias ptr @malloc(i64)

define internal i64 @open(i64 %word) {
  %address = and i64 %word, -8
  %box = inttoptr i64 %address to ptr
  %second = getelementptr i8, ptr %box, i64 8
  %n = load i64, ptr %second
  ret i64 %n
}

define i64 @one_tag(i64 %n) {
  %box = call ptr @malloc(i64 16)
  %second = getelementptr i8, ptr %box, i64 8
  store i64 %n, ptr %second
  %address = ptrtoint ptr %box to i64
  %word = or i64 %address, 2
  %r = call i64 @open(i64 %word)
  ret i64 %r
}

define internal i64 @byte_at(i64 %word) {
  %at = inttoptr i64 %word to ptr
  %byte = load i8, ptr %at
  %n = zext i8 %byte to i64
  ret i64 %n
}

define i64 @two_tags(i64 %n) {
  %box = call ptr @malloc(i64 8)
  store i64 %n, ptr %box
  %address = ptrtoint ptr %box to i64
  %first = or i64 %address, 1
  %second = or i64 %address, 2
  %a = call i64 @byte_at(i64 %first)
  %b = call i64 @byte_at(i64 %second)
  %r = sub i64 %a, %b
  ret i64 %r
}

define internal i64 @tag_of(i64 %word) {
  %tag = and i64 %word, 7
  ret i64 %tag
}

define i64 @reads_tag() {
  %box = call ptr @malloc(i64 8)
  %address = ptrtoint ptr %box to i64
  %word = or i64 %address, 3
  %r = call i64 @tag_of(i64 %word)
  ret i64 %r
}
