//! The HTML report in headless Chromium, driven through WebDriver on the loopback interface.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use fnspec::{Module, Options};
use serde_json::{Value, json};

const HOSTILE: &str = "</script><script>window.injected=1</script><img src=x onerror=window.injected=2>";

struct Browser {
    driver: Child,
    agent: ureq::Agent,
    session: String,
    _folder: tempfile::TempDir,
}

impl Browser {
    fn showing(text: &str) -> Self {
        let mut options = Options::default();
        (options.explain, options.force) = (true, true);
        Self::with(text, &options)
    }

    fn with(text: &str, options: &Options) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("report.html");
        let report = Module::parse(text).unwrap().optimize(options).unwrap();
        report.write_html(std::fs::File::create(&path).unwrap(), HOSTILE).unwrap();

        let spawned = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = spawned.expect("chromedriver is on the PATH");
        let mut lines = BufReader::new(driver.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        let session = format!("http://127.0.0.1:{}/session", port.expect("chromedriver starts"));
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let mut browser = Self { driver, agent, session, _folder: folder };

        let mut args =
            vec!["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"];
        // Chromium refuses to start its sandbox as root.
        args.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let wanted = json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": args } } } });
        browser.session =
            format!("{}/{}", browser.session, browser.post("", wanted)["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": format!("file://{}", path.display()) }));
        browser
    }

    fn post(&self, command: &str, body: Value) -> Value {
        let mut response = self.agent.post(format!("{}{command}", self.session)).send_json(body).unwrap();
        let mut answer: Value = response.body_mut().read_json().unwrap();
        assert!(response.status().is_success(), "{command}: {answer}");
        answer["value"].take()
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        let found = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/{action}"), body);
    }

    fn evaluate(&self, expression: &str, args: Value) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": args }))
    }

    fn texts(&self, selector: &str) -> Vec<String> {
        let all = "[...document.querySelectorAll(arguments[0])].map((it) => it.textContent)";
        serde_json::from_value(self.evaluate(all, json!([selector]))).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}

/// Each function is called with `@target` so many times.
fn calling(functions: &[(&str, usize)]) -> String {
    let (mut text, mut calls) = (String::from("declare void @target()\n"), String::new());
    for (name, count) in functions {
        text += &format!("define void @\"{name}\"(ptr %f) {{\n  call void %f()\n  ret void\n}}\n");
        calls += &format!("  call void @\"{name}\"(ptr @target)\n").repeat(*count);
    }
    text + &format!("define void @main() {{\n{calls}  ret void\n}}\n")
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn the_table_sorts_and_filters_and_a_row_shows_its_clone() {
    let browser = Browser::showing(&calling(&[("beta", 10), ("gamma", 1), ("alpha", 9)]));
    let names = || browser.texts("#decisions td:first-child");
    for (column, order) in [
        (1, ["alpha", "beta", "gamma"]),
        (1, ["gamma", "beta", "alpha"]),
        (4, ["beta", "alpha", "gamma"]),
        (4, ["gamma", "alpha", "beta"]),
    ] {
        browser.act(&format!("#decisions th:nth-child({column}) button"), "click", json!({}));
        assert_eq!(names(), order);
    }
    browser.act("#filter", "value", json!({ "text": "alp" }));
    assert_eq!(names(), ["alpha"]);

    browser.act("#decisions tbody tr", "click", json!({}));
    assert_eq!(browser.texts("#detail h2"), ["alpha"]);
    assert_eq!((browser.texts("svg .site").len(), browser.texts("svg .target").len()), (9, 1));
    assert!(browser.texts("#comparison .removed").contains(&"  call void %f()".to_owned()));
    assert!(browser.texts("#comparison .added").contains(&"  call void @target()".to_owned()));
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_function_named_like_a_script_tag_is_shown_as_text() {
    let browser = Browser::showing(&calling(&[(HOSTILE, 2), ("__proto__", 1), ("<!--<script>", 1)]));
    assert_eq!(browser.texts("#decisions td:first-child"), [HOSTILE, "__proto__", "<!--<script>"]);
    assert_eq!(browser.texts("#detail h2"), [HOSTILE]);
    assert_eq!(browser.texts("h1"), [format!("fnspec report: {HOSTILE}")]);
    assert!(browser.texts("#comparison td")[0].contains(HOSTILE));
    assert_eq!((browser.texts("script").len(), browser.texts("img").len()), (2, 0));
    assert_eq!(browser.evaluate("window.injected", json!([])), Value::Null);

    browser.act("#decisions tbody tr:nth-child(2)", "click", json!({}));
    assert!(browser.texts("#comparison td")[0].contains("__proto__"));
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn long_constants_show_where_they_differ() {
    let targets = ["left", "right"].map(|side| format!("a_handler_with_a_very_long_name_for_the_{side}"));
    let mut text = String::from("declare void @common()\n");
    text += "define void @both(ptr %f, ptr %g) {\n  call void %f()\n  call void %g()\n  ret void\n}\n";
    for name in &targets {
        text += &format!("declare void @{name}()\n");
        text += &format!(
            "define void @to_{name}() {{\n  call void @both(ptr @common, ptr @{name})\n  ret void\n}}\n"
        );
    }
    let shown = Browser::showing(&text).texts("#decisions td:nth-child(2)");
    for side in ["left", "right"] {
        assert!(shown.iter().any(|it| it.contains(side) && it.chars().count() < 30), "{shown:?}");
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn with_no_clone_it_opens_on_the_calls_that_take_longest() {
    let mut options = Options::default();
    (options.explain, options.max_clones) = (true, Some(0));
    let browser = Browser::with(&calling(&[("alpha", 1), ("beta", 12), ("gamma", 2)]), &options);
    assert_eq!(browser.texts("#detail h2"), ["beta"]);
}
