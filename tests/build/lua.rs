//! A real program, from the sources in the `lua-src` crate.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::project::{Project, expect};

const MAIN: &str = r#"
#include "lauxlib.h"
#include "lualib.h"
int main(int argc, char **argv) {
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    return luaL_dostring(lua, argv[1]);
}
"#;

const RUN: &str = "./lua 'local t = {3, 1, 2}; table.sort(t, function(a, b) return a > b end)
    print(table.concat(t), (pcall(error)), type(math), type(maths))'";

fn sources() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]);
    let metadata: serde_json::Value = serde_json::from_str(&expect(&mut cargo, 0).stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "lua-src");
    PathBuf::from(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("lua-5.4.9")
}

#[test]
#[ignore = "needs LLVM 22"]
fn lua_builds_and_a_header_rebuilds_only_what_includes_it() {
    let project = Project::new();
    fs::remove_file(project.path("util.c")).unwrap();
    for entry in fs::read_dir(sources()).unwrap().map(Result::unwrap) {
        project.write(entry.file_name().to_str().unwrap(), fs::read(entry.path()).unwrap());
    }
    let mut sources = project.write("main.c", MAIN).list("");
    sources.retain(|name| name.ends_with(".c"));
    let args = format!("{} -O1 -DLUA_USE_POSIX -lm -o lua", sources.join(" "));
    let all_after = |sources: &[String]| format!("{} link-ir specialize codegen link", sources.join(" "));

    assert_eq!(project.ran(&args), all_after(&sources));
    assert_eq!(project.tool(RUN), "321\tfalse\ttable\tnil\n");
    let first = project.read("lua");
    assert_eq!(project.ran(&args), "link");
    assert!(project.read("lua") == first);

    project.write("lualib.h", project.text("lualib.h").replace("\"math\"", "\"maths\""));
    let (includers, others): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|name| project.text(name).contains("#include \"lualib.h\""));
    assert!(includers.len() > 1 && others.len() > 1);
    assert_eq!(project.ran(&args), all_after(&includers));
    assert_eq!(project.tool(RUN), "321\tfalse\tnil\ttable\n");
}
