//! What is only compared, hashed or copied stays out of a profile, and so does all of an excluded function.

use crate::image::{FETCH, VALUE};
use crate::profiles::TRAINING;
use crate::project::Project;

struct Login {
    password: &'static str,
    narrow: u32,
    wide: u64,
    pin: u32,
}

const LOGINS: [Login; 2] = [
    Login { password: "Zq7#vK2$wJ9%xB4&", narrow: 0x5EC2_E7A1, wide: 0x7B3D_91C5_E8F2_46AD, pin: 47_113 },
    Login { password: "mT5@hR8!cW3+nY6=", narrow: 0x3A91_C4D7, wide: 0x19E4_B7A2_63D8_5FC1, pin: 28_657 },
];

impl Login {
    /// The ways in which a part of it could be written.
    fn traces(&self) -> Vec<Vec<u8>> {
        let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let mut numbers =
            vec![self.narrow.into(), self.wide, self.password.bytes().fold(0xcbf2_9ce4_8422_2325, fnv)];
        numbers.extend(self.password.as_bytes().as_chunks().0.iter().map(|&it| u64::from_le_bytes(it)));
        numbers.extend(
            self.password.as_bytes().as_chunks().0.iter().map(|&it| u64::from(u32::from_le_bytes(it))),
        );
        let mut traces: Vec<Vec<u8>> = self.password.as_bytes().windows(5).map(Vec::from).collect();
        for number in numbers {
            traces.push(number.to_le_bytes()[..if number >> 32 == 0 { 4 } else { 8 }].into());
            traces.extend([format!("{}", number as i64), format!("{number:x}")].map(String::into_bytes));
        }
        traces
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_secret_that_every_run_checks_reaches_no_file() {
    for level in ["-O2", "-O2 -Xclang -disable-llvm-passes"] {
        let project = Project::new();
        project.write("secrets.c", include_str!("secrets.c")).run(&format!(
            "clang-22 {level} -S -emit-llvm secrets.c
             fnspec opt -q secrets.ll --whole-program --profile-generate runs -o recording.ll
             clang-22 recording.ll -o recording"
        ));
        let results = LOGINS.each_ref().map(|login @ Login { password, narrow, wide, pin }| {
            project.write("login", format!("{password} {narrow} {wide} {pin}\n").repeat(2));
            assert_eq!(project.run("rm -rf runs; ./recording 1237 < login"), "3000 526\n");
            project.run(
                "flags='secrets.ll --whole-program --force --profile-use runs'
                 fnspec opt -q $flags -o out.ll --report report.json --report report.html
                 fnspec explain $flags '*' > explained",
            );
            // A divisor is recorded, so the recorder does look at values.
            let values: Vec<_> = project.image("runs").slots.iter().map(|slot| slot.value).collect();
            assert!(values.contains(&1_237) && !values.contains(&(*pin).into()), "{level}");

            let outputs =
                ["out.ll", "report.json", "report.html", "explained"].map(|file| project.read(file));
            for bytes in outputs.iter().chain([&project.only_profile("runs")]) {
                for trace in login.traces() {
                    assert_eq!(
                        memchr::memmem::find(bytes, &trace),
                        None,
                        "{level}: {}",
                        trace.escape_ascii()
                    );
                }
            }
            (project.parsed("runs"), outputs)
        });
        // So it is in none of them under any other encoding either.
        assert!(results[0] == results[1], "{level}: another secret gives another profile or output");
    }
}

#[test]
fn an_excluded_interpreter_records_no_guest() {
    let project = Project::trained();
    project.run(&format!(
        "fnspec run machine.ll --profile-generate without --profile-exclude run -- {TRAINING}"
    ));
    let (with, without) = (project.image("runs"), project.image("without"));
    assert!(with.slots.iter().any(|slot| slot.kind == FETCH && slot.value == u64::from(b'x')));
    assert_eq!((without.calls("main"), without.calls("run")), (Some(1), None));
    assert!(without.slots.is_empty(), "{:?}", without.slots);
}

#[test]
fn an_excluded_interpreter_takes_nothing_from_a_profile_that_has_it() {
    let project = Project::trained();
    project.run("fnspec opt -q machine.ll --profile-use runs --profile-exclude 'r*' --force -o out.ll");
    assert!(!project.is_traced("out.ll") && !project.text("out.ll").contains("branch_weights"));
    project.assert_is_machine("out.ll");
}

#[test]
fn excluding_a_function_that_does_not_exist_is_an_error() {
    let project = Project::with_machine();
    let output =
        project.output("fnspec opt machine.ll --profile-generate runs --profile-exclude rnu -o out.ll");
    assert!(!output.status.success() && !project.path("out.ll").exists());
    assert!(crate::folder::text(&output.stderr).contains("rnu"), "{output:?}");
}

/// An argument is recorded where it arises, which is outside the function that it decides something in.
#[test]
fn what_only_an_excluded_function_decides_by_is_not_recorded_in_its_callers() {
    let project = Project::new();
    project.write(
        "pin.ll",
        "declare i32 @atoi(ptr)
         define internal i32 @check(i32 %pin) {
           %rest = urem i32 94226, %pin
           ret i32 %rest
         }
         define internal i32 @forward(i32 %pin) {
           %rest = call i32 @check(i32 %pin)
           ret i32 %rest
         }
         define i32 @main(i32 %argc, ptr %argv) {
           %first = getelementptr ptr, ptr %argv, i64 1
           %digits = load ptr, ptr %first
           %pin = call i32 @atoi(ptr %digits)
           %rest = call i32 @forward(i32 %pin)
           ret i32 %rest
         }",
    );
    for (folder, flags, is_recorded) in [
        ("all", "", true),
        ("a", "--profile-exclude check", false),
        ("b", "--profile-exclude forward", false),
    ] {
        project.run(&format!("fnspec run pin.ll --profile-generate {folder} {flags} -- 47113"));
        let slots = project.image(folder).slots;
        assert_eq!(slots.iter().any(|it| it.kind == VALUE && it.value == 47_113), is_recorded, "{flags}");
    }
}
