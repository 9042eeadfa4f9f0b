//! A module of any size with work for every stage. The command's tests use it too.

/// Each group is written as a front end does without optimization: a loop that calls through a
/// parameter, two functions to pass to it, and a caller that passes each.
pub fn module(groups: usize) -> String {
    let group = |number: usize| GROUP.replace("NUMBER", &number.to_string());
    (0..groups).map(group).collect()
}

const GROUP: &str = "
@scale.NUMBER = internal constant { i64, i64 } { i64 3, i64 NUMBER }

define internal i64 @plus.NUMBER(i64 %a, i64 %b) {
  %sum = add nsw i64 %a, %b
  ret i64 %sum
}

define internal i64 @times.NUMBER(i64 %a, i64 %b) {
  %field = getelementptr inbounds { i64, i64 }, ptr @scale.NUMBER, i32 0, i32 1
  %scale = load i64, ptr %field, align 8
  %product = mul i64 %a, %scale
  %result = xor i64 %product, %b
  ret i64 %result
}

define internal i64 @fold.NUMBER(ptr noundef %0, ptr noundef %1, i64 noundef %2) {
  %4 = alloca ptr, align 8
  %5 = alloca i64, align 8
  %6 = alloca i64, align 8
  store ptr %0, ptr %4, align 8
  store i64 0, ptr %5, align 8
  store i64 0, ptr %6, align 8
  br label %7

7:
  %8 = load i64, ptr %5, align 8
  %9 = icmp slt i64 %8, %2
  br i1 %9, label %10, label %18

10:
  %11 = load ptr, ptr %4, align 8
  %12 = load i64, ptr %6, align 8
  %13 = load i64, ptr %5, align 8
  %14 = getelementptr inbounds i64, ptr %1, i64 %13
  %15 = load i64, ptr %14, align 8
  %16 = call i64 %11(i64 noundef %12, i64 noundef %15)
  store i64 %16, ptr %6, align 8
  %17 = add nsw i64 %13, 1
  store i64 %17, ptr %5, align 8
  br label %7

18:
  %19 = load i64, ptr %6, align 8
  ret i64 %19
}

define i64 @entry.NUMBER(ptr %items, i64 %count) {
  %first = call i64 @fold.NUMBER(ptr @plus.NUMBER, ptr %items, i64 %count)
  %second = call i64 @fold.NUMBER(ptr @times.NUMBER, ptr %items, i64 %count)
  %result = sub i64 %first, %second
  ret i64 %result
}
";
