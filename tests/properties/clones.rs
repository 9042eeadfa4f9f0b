//! Judges the clones, and where each call goes, from the report and the text alone.

use std::collections::HashMap;

use fnspec::{Binding, CallSite, Decision, Declined, Evidence, Guard, Outcome, Report};
use itertools::Itertools;

use crate::runner::{Checked, require};

/// A call that the generator numbered.
struct Call<'a> {
    line: &'a str,
    caller_header: &'a str,
    site: &'a str,
    callee: &'a str,
    /// Each with its type and attributes.
    args: Vec<&'a str>,
}

/// `output` is the text just after the only run of `specialize`. Returns how many calls go to clones.
pub fn check(input: &str, output: &str, report: &Report, force: bool) -> Checked<usize> {
    let clones: Vec<(&str, &Decision)> =
        Vec::from_iter(report.decisions.iter().filter_map(|it| match &it.outcome {
            Outcome::Cloned { name, .. } => Some((name.as_str(), it)),
            _ => None,
        }));
    let defined = output.lines().filter(|line| line.starts_with("define")).map(name_in);
    let defined = defined.filter(|name| name.contains(".spec.")).sorted().collect_vec();
    let reported = clones.iter().map(|&(name, _)| name).sorted().collect_vec();
    require(defined == reported, "the report lists the clones", || format!("{defined:?} and {reported:?}"))?;

    for (index, (name, clone)) in clones.iter().enumerate() {
        let is_original = |line: &&str| line.starts_with("define") && name_in(line) == clone.function;
        let header = input.lines().find(is_original).expect("a clone has an original");
        let is_replaceable = (header.contains(" weak ") || header.contains(" linkonce "))
            && !report.internalized.contains(&clone.function);
        let is_off_limits = is_replaceable || header.contains(" optnone");
        require(!is_off_limits, "some functions are never cloned", || header.into())?;

        let is_twin = |(_, other): &(_, &Decision)| signature(other) == signature(clone);
        require(!clones[..index].iter().any(is_twin), "signatures are distinct", || format!("@{name}"))?;
    }
    if clones.is_empty() {
        return Ok(0);
    }

    let written: HashMap<_, _> = calls(input).map(|call| (call.site, call)).collect();
    let number = |site: &CallSite| input[site.offset as usize..].lines().next().and_then(site_in);
    // The copies of a split call have one number, and each its own signature.
    let mut signatures: HashMap<_, Vec<_>> = HashMap::new();
    for decision in &report.decisions {
        for site in &decision.sites {
            signatures.entry((site.caller.as_str(), number(site))).or_default().push(&decision.bindings);
        }
    }
    let is_cut = |it: &&Decision| it.outcome == Outcome::Declined(Declined::DeepensStack);
    let cut = report.decisions.iter().filter(is_cut).flat_map(|it| &it.sites);
    let mut cut = cut.counts_by(|site| (site.caller.as_str(), number(site)));
    let copies = calls(output).counts_by(|call| (name_in(call.caller_header), call.site));
    let mut redirected = 0;
    for call in calls(output) {
        let caller = name_in(call.caller_header);
        let taken = clones.iter().find(|&&(name, _)| name == call.callee).map(|&(_, clone)| clone);
        let (function, bound) = taken.map_or((call.callee, &[][..]), |it| (&it.function, &it.bindings));
        redirected += usize::from(taken.is_some());

        // A constant that only stands in for a value that may be poison is never bound. So a call is
        // held to the constants that it had in the input, and to those that the report admits.
        let reported = signatures.get(&(caller, Some(call.site)));
        let reported = reported.map_or(&[][..], Vec::as_slice);
        let guards = report.guards.iter().filter(|it| number(&it.site) == Some(call.site)).collect_vec();
        let matches = |binding: &Binding| {
            let is_own = guards.is_empty() || passes(&call, binding) != Some(false);
            passes(&written[call.site], binding) == Some(true)
                || (is_own && reported.iter().any(|it| it.iter().any(|known| includes(known, binding))))
        };
        let is_sound = bound.iter().all(|it| passes(&call, it).unwrap_or_else(|| matches(it)));
        require(is_sound, "a call matches its clone", || format!("{}\n{bound:?}", call.line))?;

        let has = |attribute| call.caller_header.contains(attribute);
        if has("optnone") || (has("minsize") && !force) {
            require(taken.is_none(), "some callers keep their callees", || call.line.into())?;
            continue;
        }
        if taken.is_none()
            && let Some(left @ 1..) = cut.get_mut(&(caller, Some(call.site)))
        {
            *left -= 1;
            continue;
        }
        // A guard makes its calls direct after the clones are planned.
        let is_late = |it: &&Guard| {
            it.argument.is_none() && it.evidence != Evidence::Choice && it.site.caller == caller
        };
        if guards.iter().any(is_late) {
            continue;
        }
        // The text does not tell which signature each copy of a split call has, only what it passes.
        let is_split = !guards.is_empty() || reported.len() > 1;
        let matches = |it: &Binding| matches(it) && (!is_split || passes(&call, it) == Some(true));
        // So there must be as many copies with such a clone as signatures that it serves.
        let is_served = |clone: &Decision| {
            let serves = |known: &[Binding]| {
                let has = |it| {
                    passes(&written[call.site], it) == Some(true) || known.iter().any(|own| includes(own, it))
                };
                clone.bindings.iter().all(has)
            };
            let siblings =
                calls(output).filter(|it| it.site == call.site && it.caller_header == call.caller_header);
            let taken = siblings.filter_map(|it| clones.iter().find(|&&(name, _)| name == it.callee));
            let as_good = taken.filter(|(_, it)| rank(&it.bindings) >= rank(&clone.bindings)).count();
            !serves(&[]) && as_good >= reported.iter().filter(|it| serves(it)).count()
        };
        let better = clones.iter().find(|(_, clone)| {
            clone.function == function
                && rank(&clone.bindings) > rank(bound)
                && clone.bindings.iter().all(matches)
                && !(is_split && is_served(clone))
                && !reported.iter().flat_map(|it| it.iter()).any(|it| is_unknown_alias(it, clone))
        });
        require(better.is_none(), "a call takes the clone that binds most", || {
            format!("{}\nin {}\ncould go to {better:?}", call.line, call.caller_header)
        })?;
    }
    cut.retain(|&(caller, site), left| {
        *left > 0 && site.is_some_and(|it| copies.contains_key(&(caller, it)))
    });
    require(cut.is_empty(), "a call that would deepen the stack takes no clone", || format!("{cut:?}"))?;
    Ok(redirected)
}

/// After `shrink`, several decisions may name one clone, but none names a clone that is gone.
pub fn check_survivors(output: &str, report: &Report) -> Checked<()> {
    let defined = output.lines().filter(|line| line.starts_with("define")).map(name_in);
    let defined = defined.filter(|name| name.contains(".spec.")).sorted().collect_vec();
    let reported = report.decisions.iter().filter_map(Decision::clone_name).sorted().dedup().collect_vec();
    require(defined == reported, "the report lists the survivors", || format!("{defined:?} and {reported:?}"))
}

fn signature(clone: &Decision) -> (&str, Vec<(u32, &str, String)>) {
    let value = |it: &Binding| scalar(&it.value).unwrap_or_else(|| it.value.to_string());
    (&clone.function, clone.bindings.iter().map(|it| (it.parameter, it.place.as_str(), value(it))).collect())
}

/// Whether a binding says where a pointer leads, and gives no constant.
fn is_about_a_pointer(binding: &Binding) -> bool {
    binding.value.contains("parameter") || binding.value == "not null"
}

/// A clone relies on knowing every way to the objects whose fields it binds.
fn is_unknown_alias(binding: &Binding, clone: &Decision) -> bool {
    let leads_to = |it: &Binding| binding.value.contains(&format!("parameter {}", it.parameter));
    !clone.bindings.contains(binding)
        && clone.bindings.iter().any(|it| it.place.contains('[') && leads_to(it))
}

/// A constant outweighs any number of values that are only partly known.
fn rank(bindings: &[Binding]) -> (usize, usize) {
    let is_partial = |it: &&Binding| {
        it.value.starts_with("one of ")
            || it.value.starts_with(|first: char| first.is_ascii_digit() || first == '-')
                && (it.value.contains(" to ") || it.value.contains(" under the mask "))
    };
    let values = bindings.iter().filter(|it| !is_about_a_pointer(it));
    (values.clone().filter(|it| !is_partial(it)).count(), values.count())
}

/// `None` if the text cannot tell, as it shows no memory, and aggregates and addresses have several spellings.
fn passes(call: &Call<'_>, binding: &Binding) -> Option<bool> {
    if binding.place.contains('[') || is_about_a_pointer(binding) {
        return None;
    }
    let mut arg = call.args[binding.parameter as usize];
    if let Some(member) = binding.place.strip_prefix('.') {
        arg = members(arg)?.nth(member.parse().ok()?)?;
    }
    if arg.strip_suffix(binding.value.as_str()).is_some_and(|rest| rest.ends_with(' ')) {
        return Some(true);
    }
    Some(scalar(arg.rsplit(' ').next()?)? == scalar(&binding.value)?)
}

/// Of a constant struct that is spelled out, and has no other in it.
fn members(value: &str) -> Option<impl Iterator<Item = &str>> {
    Some(value.strip_suffix('}')?.rsplit_once('{')?.1.split(',').map(str::trim))
}

/// Whether `known`, which may be a whole struct, gives the value of `binding`.
fn includes(known: &Binding, binding: &Binding) -> bool {
    let member = || {
        let index = binding.place.strip_prefix('.')?.parse().ok()?;
        let value = match known.value.as_str() {
            "zeroinitializer" => return Some(matches!(&*scalar(&binding.value)?, "0" | "0x0")),
            whole => members(whole)?.nth(index)?.rsplit(' ').next()?,
        };
        Some(scalar(value)? == scalar(&binding.value)?)
    };
    known == binding || (known.parameter == binding.parameter && member() == Some(true))
}

/// One spelling for each number and name.
fn scalar(text: &str) -> Option<String> {
    if let Some(bits) = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
        return Some(format!("{bits:#x}"));
    }
    let is_name = (text.starts_with(['@', '%']) && !text.ends_with(')')) || matches!(text, "true" | "false");
    if is_name || text.parse::<i128>().is_ok() {
        return Some(text.into());
    }
    text.parse::<f64>().ok().map(|number| format!("{:#x}", number.to_bits()))
}

fn name_in(header: &str) -> &str {
    header.split_once('@').and_then(|(_, rest)| rest.split('(').next()).expect("a header has a name")
}

fn site_in(line: &str) -> Option<&str> {
    line.rsplit_once(") \"site\"=").map(|(_, site)| site)
}

fn calls(text: &str) -> impl Iterator<Item = Call<'_>> {
    let mut caller_header = "";
    text.lines().filter_map(move |line| {
        if line.starts_with("define") {
            caller_header = line;
        }
        let (call, site) = line.strip_suffix('"').and(line.rsplit_once(") \"site\"="))?;
        // Walks back to the bracket that opens the arguments.
        let (mut args, mut end, mut depth) = (Vec::new(), call.len(), 0);
        for (at, byte) in call.bytes().enumerate().rev() {
            match byte {
                b',' | b'(' if depth == 0 => {
                    args.insert(0, call[at + 1..end].trim());
                    end = at;
                    if byte == b'(' {
                        break;
                    }
                }
                b')' | b']' | b'}' => depth += 1,
                b'(' | b'[' | b'{' => depth -= 1,
                _ => {}
            }
        }
        let callee = call[..end].rsplit(' ').next()?.trim_start_matches('@');
        Some(Call { line, caller_header, site, callee, args })
    })
}
