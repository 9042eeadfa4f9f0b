//! `--thinlto-distributor`, with GNU parallel and two SSH servers of the test's own on the loopback interface.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use crate::project::{Project, announcing};
use crate::thin::THIN;

const DISTRIBUTOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/farm/distributor.py");

struct Worker {
    server: Child,
    port: u16,
}

impl Worker {
    /// It runs `on_job` ahead of each command of the compiler. `$SERVER` is then its process.
    fn start(project: &Project, name: &str, on_job: &str) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let folder = project.path("").display().to_string();
        project.write(
            format!("{name}.sh"),
            format!(
                "cd '{folder}'; SERVER=$(cat {name}.pid); {on_job}\nexec sh -c \"$SSH_ORIGINAL_COMMAND\""
            ),
        );
        project.write(
            format!("{name}.conf"),
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {folder}/key\nAuthorizedKeysFile {folder}/key.pub\n\
                 PasswordAuthentication no\nKbdInteractiveAuthentication no\nStrictModes no\nUsePAM no\n\
                 PidFile {folder}/{name}.pid\nSetEnv HOME={folder}\nForceCommand sh {folder}/{name}.sh\n"
            ),
        );
        let mut command = project.shell(&format!("exec /usr/sbin/sshd -D -f {name}.conf -E {name}.log"));
        let mut server = command.stdin(Stdio::null()).spawn().unwrap();
        while TcpStream::connect(("127.0.0.1", port)).is_err() {
            assert!(server.try_wait().unwrap().is_none(), "{}", project.run(&format!("cat {name}.log")));
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        Self { server, port }
    }

    /// For `--sshloginfile`.
    fn login(&self, project: &Project) -> String {
        let (key, port) = (project.path("key"), self.port);
        let options =
            "-F /dev/null -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null";
        format!("1/ssh {options} -o LogLevel=QUIET -i {} -p {port} 127.0.0.1\n", key.display())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[test]
#[ignore = "needs clang-22, lld-22, python3, GNU parallel and OpenSSH"]
fn a_farm_builds_the_partitions_though_a_worker_dies() {
    let project = Project::new();
    for name in ["a", "b", "c", "d"] {
        announcing(&project, name, "-flto=thin", &format!("int api_{name}(int x) {{ return x + 1; }}"));
    }
    project.run("clang-22 -O2 -flto=thin -c main.c fold.c; ssh-keygen -q -t ed25519 -N '' -f key");
    let workers = [
        Worker::start(&project, "sound", "echo >> sound.jobs"),
        // It dies with its second job in hand.
        Worker::start(
            &project,
            "failing",
            "echo >> failing.jobs; [ $(wc -l < failing.jobs) -lt 2 ] || { kill -9 $SERVER $PPID; exit 1; }",
        ),
    ];
    project.write("workers", workers.iter().map(|it| it.login(&project)).collect::<String>());

    let inputs = "main.o fold.o a.o b.o c.o d.o -rdynamic";
    let expected = project.run(&format!("{THIN} {inputs} -o out; ./out; rm out"));
    let farm =
        format!("-fthinlto-distributor={DISTRIBUTOR} -Xthinlto-distributor=--sshloginfile,$PWD/workers");
    project.run(&format!("HOME=$PWD fnspec link {THIN} {inputs} {farm} -o out"));
    assert!(project.run("./out") == expected && project.has_clones("out"));
    let jobs = ["sound", "failing"].map(|name| project.run(&format!("cat {name}.jobs")).len());
    assert!(jobs[0] >= 4 && jobs[1] == 2, "{jobs:?}");
    assert_eq!(project.run("ls | grep -c fnspec- || true"), "0\n");
}
