//! Programs on which a careless recorder, or a careless use of its profile, goes wrong.

use crate::project::Project;

/// Builds `prog.c` plainly, to record, and by its profile. Gives what each prints for the arguments.
fn outputs(source: &str, args: &str) -> (Project, [String; 3]) {
    let project = Project::new();
    project.write("prog.c", source).run("clang-22 -O2 -flto -w -c prog.c");
    let wrappers = ["", "fnspec link --profile-generate runs", "fnspec link --force --profile-use runs"];
    // Only at -O2 does lld let strings share their ends.
    let run = |wrapper| {
        project
            .run(&format!("{wrapper} clang-22 -O2 -flto -fuse-ld=lld -Wl,-O2 prog.o -o prog; ./prog {args}"))
    };
    let outputs = wrappers.map(run);
    (project, outputs)
}

#[track_caller]
fn assert_prints(source: &str, expected: &str) {
    assert_eq!(outputs(source, "").1, [expected; 3]);
}

#[track_caller]
fn assert_hides(source: &str, secret: &str, is_secret: impl Fn(u64) -> bool) {
    let (project, _) = outputs(source, secret);
    let image = project.image("runs");
    assert_eq!(image.calls("main"), Some(1));
    assert!(!image.slots.iter().any(|slot| is_secret(slot.value)), "{:?}", image.slots);
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn a_pointer_into_a_string_is_not_taken_for_the_one_that_shares_its_end() {
    let source = r#"
        #include <stdio.h>
        struct handle { const char *text; };
        __attribute__((noinline)) int weigh(struct handle *handle, int x) {
            const char *text = handle->text;
            switch (text[0]) { case 'a': x *= 3; break; case 'b': x /= 7; break; case 'c': x ^= 9; break; default: x <<= 2; }
            return x / text[1] + x / text[2] + x % text[1] + text[-1];
        }
        const char *volatile whole = "xyzabc", *volatile end = "abc";
        int main(void) {
            struct handle handle = {whole + 3};
            int wrong = 0;
            for (int x = 0; x < 20000; x++) {
                wrong += weigh(&handle, x) != 3 * x / 'b' + 3 * x / 'c' + 3 * x % 'b' + 'z';
                __asm__ volatile("" ::"r"(&handle) : "memory");
            }
            printf("%d %d\n", wrong, whole + 3 == end);
        }"#;
    assert_prints(source, "0 1\n");
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn tail_calls_take_no_stack_though_a_case_goes_straight_to_their_return() {
    let source = r#"
        #include <stdio.h>
        long total, step(long);
        __attribute__((noinline)) int kind(long n) { return n > 0 ? n % 3 : 7; }
        __attribute__((noinline)) long one(long n) { total += 1; return step(n - 1); }
        __attribute__((noinline)) long two(long n) { total += 2; return step(n - 1); }
        __attribute__((noinline)) long three(long n) { total += 3; return step(n - 1); }
        __attribute__((noinline)) long step(long n) {
            switch (kind(n)) { case 0: return one(n); case 1: return two(n); case 2: return three(n); default: return n; }
        }
        int main(int argc, char **argv) { long left = step(3000000L * argc); printf("%ld %ld\n", left, total); }"#;
    assert_prints(source, "0 6000000\n");
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn a_dead_table_may_name_what_nothing_defines() {
    let source = r#"
        #include <stdio.h>
        void missing(void);
        void (*const unused[])(void) = {missing};
        int main(void) { puts("linked"); }"#;
    assert_prints(source, "linked\n");
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn a_token_whose_comparison_picks_a_callee_is_no_guest_instruction() {
    let source = r#"
        #include <string.h>
        volatile int said;
        __attribute__((noinline)) void accept(int i) { said += i; }
        __attribute__((noinline)) void refuse(int i) { said -= i; }
        __attribute__((noinline)) void serve(unsigned long *tokens, int count) {
            for (int i = 0; i < count; i++) (tokens[i] == 0x1122334455667788 ? accept : refuse)(i);
        }
        int main(int argc, char **argv) {
            unsigned long tokens[2];
            memcpy(tokens, argv[1], sizeof tokens);
            for (int round = 0; round < 100; round++) serve(tokens, argc);
        }"#;
    assert_hides(source, "hunter22hunter22", |value| value == u64::from_le_bytes(*b"hunter22"));
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn a_number_whose_comparison_picks_a_length_is_not_recorded() {
    let source = r#"
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        char reply[32];
        __attribute__((noinline)) void answer(int pin) { memcpy(reply, "welcome to the other side", pin == 1234 ? 25 : 3); }
        int main(int argc, char **argv) { answer(atoi(argv[1])); puts(reply); }"#;
    assert_hides(source, "4711", |value| value == 4711);
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn bytes_beside_a_guest_program_are_not_its_operands() {
    let source = r#"
        #include <stdio.h>
        #include <string.h>
        struct machine { unsigned char code[16], key[8]; };
        unsigned table[256];
        __attribute__((noinline)) unsigned run(struct machine *machine) {
            unsigned hash = 0;
            for (int pc = 0;; pc++) switch (machine->code[pc]) {
                case 0: return hash;
                case 1: hash += 3; break;
                case 2: hash *= 7; break;
                case 3: for (int i = 0; i < 8; i++) hash = table[machine->key[i]] ^ hash >> 8; break;
                case 4: putchar(hash); break;
            }
        }
        int main(int argc, char **argv) {
            struct machine machine = {{argc - 1, 2, 3}};
            memcpy(machine.key, argv[1], sizeof machine.key);
            for (int i = 0; i < 256; i++) table[i] = i * argc;
            for (int round = 0; round < 20; round++) table[0] += run(&machine);
            printf("%u\n", table[0]);
        }"#;
    assert_hides(source, "ZqZqZqZq", |value| b"Zq".map(u64::from).contains(&value));
}

#[test]
#[ignore = "needs clang-22 and lld"]
fn modules_that_use_one_profile_can_be_linked() {
    let project = Project::new();
    project.write(
        "a.c",
        "int sum(int n) { int s = 0; for (int i = 0; i < n; i++) s += i % 7 ? i : 3; return s; }",
    );
    project.write("b.c", "int sum(int); int main(int argc, char **argv) { return sum(argc * 8) != 27; }");
    project.run(
        "clang-22 -O2 -S -emit-llvm a.c b.c
         for m in a b; do fnspec opt -q $m.ll --profile-generate runs -o $m.recording.ll; done
         clang-22 a.recording.ll b.recording.ll -o prog; ./prog
         for m in a b; do fnspec opt -q $m.ll --profile-use runs -o $m.out.ll 2>/dev/null; done
         clang-22 -O2 -flto -fuse-ld=lld a.out.ll b.out.ll -o prog; ./prog",
    );
    assert!(
        project.text("a.out.ll").contains("ProfileSummary")
            && project.text("b.out.ll").contains("ProfileSummary")
    );
}
