; The tables' addresses go through heap objects, fields and an array, and nothing writes through them.
; At offset 8, a Leaf has a number, a Pair an object, and a Sum an array that is written. There is no layout.
; options: --passes propagate
; count: 3 internal constant [1 x i8*]
; llvm: 14 22
@format = private constant [4 x i8] c"%d\0A\00"
@Leaf = internal global [1 x i8*] [i8* bitcast (i32 (i8*)* @Leaf.value to i8*)]
@Pair = internal global [1 x i8*] [i8* bitcast (i32 (i8*)* @Pair.value to i8*)]
@Sum = internal global [1 x i8*] [i8* bitcast (i32 (i8*)* @Sum.value to i8*)]
declare i32 @printf(i8*, ...)
declare i8* @calloc(i64, i64)

define internal i32 @value(i8* %object) {
  %head = bitcast i8* %object to i8***
  %table = load i8**, i8*** %head
  %slot = load i8*, i8** %table
  %method = bitcast i8* %slot to i32 (i8*)*
  %r = call i32 %method(i8* %object)
  ret i32 %r
}

define internal i32 @Leaf.value(i8* %this) {
  %field = getelementptr i8, i8* %this, i32 8
  %number = bitcast i8* %field to i32*
  %n = load i32, i32* %number
  %r = mul i32 %n, 3
  ret i32 %r
}

define internal i32 @Pair.value(i8* %this) {
  %field = getelementptr i8, i8* %this, i32 8
  %child = bitcast i8* %field to i8**
  %object = load i8*, i8** %child
  %n = call i32 @value(i8* %object)
  %r = add i32 %n, %n
  ret i32 %r
}

define internal i32 @Sum.value(i8* %this) {
  %field = getelementptr i8, i8* %this, i32 8
  %numbers = bitcast i8* %field to i32**
  %array = load i32*, i32** %numbers
  %i = load i32, i32* %array
  %element = getelementptr i32, i32* %array, i32 %i
  store i32 9, i32* %element
  %r = load i32, i32* %array
  ret i32 %r
}

define i32 @main() {
  %leaf = call i8* @calloc(i64 1, i64 16)
  %leaf.head = bitcast i8* %leaf to [1 x i8*]**
  store [1 x i8*]* @Leaf, [1 x i8*]** %leaf.head
  %leaf.field = getelementptr i8, i8* %leaf, i32 8
  %leaf.number = bitcast i8* %leaf.field to i32*
  store i32 5, i32* %leaf.number

  %pair = call i8* @calloc(i64 1, i64 16)
  %pair.head = bitcast i8* %pair to i8***
  store i8** getelementptr ([1 x i8*], [1 x i8*]* @Pair, i32 0, i32 0), i8*** %pair.head
  %pair.field = getelementptr i8, i8* %pair, i32 8
  %pair.child = bitcast i8* %pair.field to i8**
  store i8* %leaf, i8** %pair.child

  %array = call i8* @calloc(i64 4, i64 4)
  %sum = call i8* @calloc(i64 1, i64 16)
  %sum.head = bitcast i8* %sum to [1 x i8*]**
  store [1 x i8*]* @Sum, [1 x i8*]** %sum.head
  %sum.field = getelementptr i8, i8* %sum, i32 8
  %sum.numbers = bitcast i8* %sum.field to i8**
  store i8* %array, i8** %sum.numbers

  %a = call i32 @value(i8* %pair)
  %b = call i32 @value(i8* %sum)
  %r = add i32 %a, %b
  %text = getelementptr [4 x i8], [4 x i8]* @format, i32 0, i32 0
  call i32 (i8*, ...) @printf(i8* %text, i32 %r)
  ret i32 0
}
